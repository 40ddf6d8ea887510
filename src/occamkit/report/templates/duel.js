const figure = document.querySelector(".duel");
const duels = JSON.parse(figure.dataset.duels);
const element = id => document.getElementById(id);
const whole = number => Math.round(number).toLocaleString("en");
const percent = share => `${whole(100 * share)}%`;

function slider(id, field, first) {
  const values = [...new Set(duels.map(duel => duel[field]))], input = element(id);
  Object.assign(input, {max: values.length - 1, value: values.indexOf(first), oninput: show});
  return () => values[input.value];
}

function show() {
  const duel = duels.find(each => each.bad_error === badError() && each.rows === rows());
  const cost = (side, part) => Math.round(duel[`${side}_${part}`]);
  const total = side => cost(side, "naming") + cost(side, "listing");
  const tallest = Math.max(total("good"), total("bad"));
  for (const side of ["good", "bad"]) {
    element(`${side}-total`).textContent = whole(total(side));
    for (const part of ["naming", "listing"]) {
      const bits = cost(side, part);
      element(`${side}-${part}`).textContent = whole(bits);
      element(`${side}-${part}-bar`).style.height = `${100 * bits / tallest}%`;
    }
  }
  for (const [id, text] of [["bad-error", percent(duel.bad_error)], ["rows", whole(duel.rows)]]) {
    element(`${id}-value`).textContent = element(id).ariaValueText = text;
  }
  const shorter = total("bad") < total("good") ? "The bad classifier" : "The good classifier";
  element("outcome").textContent =
    `${total("bad") === total("good") ? "Neither" : shorter} has the shorter description ` +
    `on average. Over ${whole(duel.trials)} samples, mdl picks a bad one ` +
    `${percent(duel.mdl_fooled)} of the time, and orb ${percent(duel.orb_fooled)}.`;
}

const badError = slider("bad-error", "bad_error", 0.3), rows = slider("rows", "rows", 1000);
figure.hidden = false;
show();
