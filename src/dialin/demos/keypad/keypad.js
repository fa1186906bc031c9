// A task: enter six digits on a keypad. It reports the seconds for each digit after the first, and the wrong presses.

const LAYOUTS = { phone: ["123", "456", "789", " 0 "], calculator: ["789", "456", "123", "0  "], "two rows": ["12345", "67890"] };
const LENGTH = 6;

function add(parent, tag, style, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.style.cssText = style;
  element.textContent = text;
  return element;
}

/** `reach` is the share of the gap around a key that still presses it. */
export default ({ key, gap, reach, layout }, element, { report }) => {
  const rows = LAYOUTS[layout], columns = rows[0].length;
  const wanted = Array.from({ length: LENGTH }, () => String(Math.floor(Math.random() * 10)));
  const box = add(element, "div", "display: grid; justify-items: center; gap: 14px; user-select: none");
  const prompt = add(box, "div", "font: 600 26px/1.2 ui-monospace, monospace; letter-spacing: 0.25em");
  const digits = wanted.map((digit) => add(prompt, "span", "", digit));
  const pad = add(box, "div", `display: grid; grid-template-columns: repeat(${columns}, auto)`);
  // It shrinks only where it would not fit, as in the picture of the best so far.
  window.onresize = () => {
    pad.style.zoom = Math.max(Math.min(1, (innerWidth - 8) / (columns * (key + gap)), (innerHeight - 56) / (rows.length * (key + gap))), 0.1);
  };
  window.onresize();
  let done = 0, errors = 0, startedAt;

  function mark() {
    digits.forEach((digit, index) => Object.assign(digit.style, { opacity: index < done ? 0.25 : 1, color: index === done ? "#7468f0" : "" }));
  }

  // A press between the keys is an error too.
  pad.addEventListener("click", ({ target, timeStamp }) => {
    if (done === LENGTH) return;
    if (target.closest("button")?.textContent === wanted[done]) {
      startedAt ??= timeStamp;
      done += 1;
    } else {
      errors += 1;
      prompt.animate({ translate: ["-5px", "5px", "0"] }, 150);
    }
    mark();
    if (done < LENGTH) return;
    pad.style.opacity = 0.4;
    report({ seconds: (timeStamp - startedAt) / 1000 / (LENGTH - 1), errors });
  });

  for (const digit of rows.join("")) {
    const button = add(pad, "button", `margin: ${(gap * (1 - reach)) / 2}px; padding: ${(gap * reach) / 2}px; border: 0; background: none;
      cursor: pointer; touch-action: manipulation; visibility: ${digit === " " ? "hidden" : "visible"}`);
    add(button, "span", `display: grid; place-items: center; width: ${key}px; height: ${key}px; border-radius: 20%;
      background: #8883; box-shadow: inset 0 0 0 1px #8886; font: 500 ${0.45 * key}px system-ui`, digit);
  }
  mark();
};
