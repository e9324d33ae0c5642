/** A question with two branches, or an answer: a pattern's key or plain advice. */
export type TreeNode = { question: string; yes: TreeNode; no: TreeNode } | { answer: string };

export interface DecisionTree {
  root: TreeNode;
}
