// After a decision, something else is under the pointer: the next proposal's Accept, or Unpin in the place of Pin.

let hasDecided = false;

/** Makes the rest of a double-click do nothing. */
export function ignoreRepeatedClick(): void {
  hasDecided = true;
}

function dropRepeat(event: MouseEvent): void {
  if (event.type === "mousedown" && event.detail === 1) hasDecided = false;
  if (!hasDecided || event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["mousedown", "click"] as const) document.addEventListener(type, dropRepeat, true);
