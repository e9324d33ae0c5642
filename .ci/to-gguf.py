"""Converts a SmolLM2 checkpoint to GGUF: to-gguf.py FOLDER OUT.gguf

llama.cpp's own converter needs PyTorch, which takes longer to install than the tests take to run.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, out = Path(sys.argv[1]), sys.argv[2]
config, tokenizer, chat = (
    json.loads((folder / f"{name}.json").read_text()) for name in ("config", "tokenizer", "tokenizer_config")
)
layers, heads, kv_heads = (config[f"num_{name}"] for name in ("hidden_layers", "attention_heads", "key_value_heads"))

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

raw = np.memmap(folder / "model.safetensors", mode="r")
start = 8 + int(raw[:8].view("<u8")[0])
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, entry in json.loads(bytes(raw[8:start])).items():
    if name == "__metadata__":
        continue
    assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}, and only BF16 is read"
    begin, end = entry["data_offsets"]
    tensor = (raw[start + begin : start + end].view("<u2").astype("<u4") << 16).view("<f4").reshape(entry["shape"])
    # The checkpoint keeps the two halves of each rotary pair apart, and llama.cpp keeps them side by side.
    rotated = {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2])
    if rotated:
        tensor = tensor.reshape(rotated, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor.astype("<f2" if tensor.ndim > 1 else "<f4"))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
