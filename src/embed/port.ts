/** Turns texts into vectors whose cosine is high where the texts mean the same. */
export interface Embedder {
  /** Names the model. Vectors of different names are never compared. */
  readonly model: string;
  /** One vector for each text, in order, all of one length. They need not be of unit length. */
  embed(texts: string[]): Promise<ArrayLike<number>[]>;
}

/** An embedder that this package opened, and so must close. */
export interface OpenEmbedder extends Embedder {
  close?(): Promise<void>;
}

/** How far a long job has come. A download counts bytes; the other stages count lessons and vectors. */
export interface EmbedProgress {
  stage: "download" | "embed" | "index";
  done: number;
  total: number;
}

export type OnProgress = (progress: EmbedProgress) => void;
