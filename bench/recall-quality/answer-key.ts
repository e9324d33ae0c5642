/**
 * The errors that recur in three or more tasks of the real runs and have a fix there, with what a right lesson
 * must say. They are model-labelled, from what the agents did next and without a look at any mined lesson.
 */
export const ANSWER_KEY: [project: string, error: RegExp, holds: RegExp][] = [
  ["django", /No module named '(?:reproduce|test)_app'/, /mkdir|__init__/],
  ["django", /no such table/, /schema_editor|create_model/],
  ["django", /settings are not configured/, /settings\.configure|django\.setup/],
  ["django", /explicit app_label/, /app_label ?=|Meta/],
  ["sympy", /No module named '?pytest|pytest: command not found/, /bin\/test/],
  ["terminal-bench", /xxd: not found/, /\bod\b/],
  ["terminal-bench", /\btime: not found/, /\bdate\b|\bbash\b|time\.time|perf_counter/],
  ["terminal-bench", /\b(?:ps|free): not found/, /\/proc/],
  ["terminal-bench", /python3: not found/, /perl|install/],
  ["terminal-bench", /No module named '(?:numpy|pandas|scipy)'/, /install/],
  ["terminal-bench", /externally-managed-environment/, /break-system-packages|venv/],
  ["tau2-retail", /Order not found/, /get_user_details|#W/],
  ["tau2-retail", /User not found/, /find_user_id_by_name_zip/],
  ["tau2-retail", /New item \S+ not found or available/, /get_product_details/],
  ["tau2-retail", /Payment method not found/, /get_user_details|payment_method_id/],
  ["tau2-retail", /should be the original payment method/, /payment_method_id/],
  ["tau2-retail", /Non-delivered order cannot be exchanged/, /modify_pending_order_items/],
  ["tau-airline", /payment amount does not add up/, /amount`|payment_methods/],
  ["tau-airline", /certificate cannot be used/, /payment_id/],
];

/** A bug in the code that a task is about. No lesson from another task applies to it. */
export const OWN_BUG = /^(?:Assertion|Type|Value|Key|Index|Attribute|Name|ZeroDivision)Error\b/;
