// dialin: shows this visitor's version of an A/B test, and reports what they saw and clicked.
((test) => {
  const tests = (window.dialinTests ??= []);
  if (tests.some((other) => other.api === test.api)) return;
  tests.push(test);

  // Kept in the browser, for all tabs: arms, offer, when it was seen and clicked, and what was reported.
  const key = () => ["dialin", test.token, visitor].join(" ");
  const kept = () => (visitor && JSON.parse(localStorage.getItem(key()))) || {};
  const keep = (news) => localStorage.setItem(key(), JSON.stringify({ ...kept(), ...news }));
  let visitor, offered, asked, waiting, retry;
  try {
    visitor = localStorage.dialinVisitor ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
    keep({});
  } catch {
    visitor = null; // one who cannot be remembered stays out of the test
  }
  test.arms = kept().arms ?? test.arms;

  const all = (selector) => [...document.querySelectorAll(selector)];
  const named = (element) => element.closest("[data-dialin]")?.dataset.dialin;
  const owners = (part) => tests.filter((each) =>
    named(part) ? each.name === named(part) : each.arms.includes(part.dataset.arm));
  const isOurs = (part) => owners(part).length === 1 && owners(part)[0] === test;
  const arm = () => (kept().offer ?? offered)?.arm;

  async function post(call, body) {
    const reply = await fetch(test.api + call, {
      method: "POST", keepalive: true, body: JSON.stringify({ visitor, ...body }),
      headers: { Authorization: "Bearer " + test.token },
    });
    if (!reply.ok) throw new Error("dialin: " + await reply.text());
    return reply.json();
  }

  async function report(pause = 1000) {
    const { offer, seen, clicked, reported } = kept();
    const news = clicked ? "clicked" : "seen";
    if (!offer || reported === news || reported === "clicked") return;
    const after = clicked && !offer.counted ? Math.max(clicked - seen, 0) / 1000 : null;
    try {
      const reply = await post("seen", { offer, clicked: !!clicked, after });
      if (reply.arm && kept().reported !== "clicked") keep({ reported: news });
    } catch {
      clearTimeout(retry);
      retry = setTimeout(report, pause, Math.min(2 * pause, 60000));
    }
  }

  async function ask(among) {
    waiting = !arm() && setTimeout(() => ((waiting = false), show()), 800);
    try {
      const { arms, offer } = await post("offer", { among });
      keep({ arms: (test.arms = arms) });
      if (offer?.counted && !kept().offer) keep({ offer, reported: "seen" });
      if (!kept().outside) offered = offer;
    } catch (error) {
      console.warn(error);
    }
    waiting = false;
    tests.forEach((each) => each.show());
  }

  function see() {
    if (kept().offer) return;
    keep({ offer: offered, seen: Date.now() });
    report();
  }

  function reward(element) {
    const part = element.closest("[data-arm]");
    if (!visitor || (part ? !isOurs(part) : (named(element) ?? test.name) !== test.name)) return;
    // One who acts on the page as it was written keeps it: chance did not choose it, so it is no evidence.
    if (part && !arm()) keep({ outside: true });
    if (part && part.dataset.arm !== arm()) return;
    if (part) see();
    if (!test.clicks || !kept().offer || kept().clicked) return;
    keep({ clicked: Date.now() });
    report();
  }

  // A version counts once it is laid out in a tab that is in view, however far down the page.
  const sight = new IntersectionObserver((entries) => entries.forEach(({ target, isIntersecting }) => {
    if (isIntersecting && offered && target.closest("[data-arm]").dataset.arm === offered.arm) see();
  }), { rootMargin: "1000000px" });

  // An important inline style beats any CSS of the site's, and needs nothing of its security policy.
  const styles = (tests.styles ??= { display: new WeakMap(), visibility: new WeakMap() });
  function force(part, property, value, on) {
    const written = styles[property];
    if (on && !written.has(part)) {
      written.set(part, [part.style.getPropertyValue(property), part.style.getPropertyPriority(property)]);
      part.style.setProperty(property, value, "important");
    } else if (!on && written.has(part)) {
      part.style.setProperty(property, ...written.get(part));
      written.delete(part);
    }
  }

  const arranged = new WeakMap(); // each version only once, so that the site can still dismiss it
  function show() {
    const parts = all("[data-arm]"), ours = parts.filter(isOurs), chosen = arm();
    const open = parts.filter((part) => isOurs(part) || (!named(part) && !owners(part).length));
    const among = [...new Set(open.map((part) => part.dataset.arm))].sort();
    if (document.readyState !== "loading") {
      if (visitor && among.length && asked !== among.join() && !offered) (asked = among.join()), ask(among);
      if (!tests.warned && parts.some((part) => owners(part).length > 1)) {
        tests.warned = true;
        console.error('dialin: two tests have an arm of one name. Put data-dialin="NAME" on or around their versions.');
      }
      all('[data-reward="view"]').filter((element) => !element.closest("[data-arm]")).forEach(reward);
    }
    const present = ours.some((part) => part.dataset.arm === chosen);
    for (const part of ours) {
      const other = part.dataset.arm !== chosen;
      if (present && arranged.get(part) !== other) arranged.set(part, (part.hidden = other));
      if (!other && !kept().offer) [part, ...part.children].forEach((each) => sight.observe(each));
      force(part, "visibility", "hidden", waiting);
    }
    for (const part of parts) force(part, "display", "none", part.hidden);
  }
  test.show = show;

  for (const type of ["click", "auxclick"]) {
    addEventListener(type, ({ target, button }) => {
      const element = button < 2 && target.closest?.("[data-reward]");
      if (element) reward(element);
    }, true);
  }
  addEventListener("online", () => report());
  document.addEventListener("readystatechange", show);
  new MutationObserver(show).observe(document, { subtree: true, childList: true, attributeFilter: ["hidden", "data-arm"] });
  show();
  report();
})(SETTINGS);
