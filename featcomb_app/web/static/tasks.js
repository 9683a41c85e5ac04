// One object a task, as in Python's `tasks/`. The other scripts ask it, and never compare a task's name.
const TAG_SEPARATOR = "|";
const MOST_OFFERED = 100;
const folded = (name) => name.toLowerCase();

class Classification {
  noun = "class";
  heading = "Classes";
  hasNames = true;
  // Whether one choice is the whole label, so that the next image can follow at once.
  isSingle = true;
  // The label of an image for which nothing was chosen, if that is a label.
  blank = undefined;

  namesIn = (label) => (label ? [label] : []);
  withChoice = (label, choice) => choice;
  startsTyping = (key) => false;

  // What a field offers for the text typed into it: known names, the likeliest first, and a new one.
  offersFor(typed, host) {
    const place = (name) => folded(name).indexOf(folded(typed));
    const known = (test) => host.names().filter(test).map((label) => ({ label, text: label }));
    const same = known((name) => name === typed).concat(known((name) => name !== typed && folded(name) === folded(typed)));
    const startsAWord = (name) => place(name) > 0 && /[\s_/-]/.test(name[place(name) - 1]);
    const starting = [...known((name) => place(name) === 0 && name.length > typed.length), ...known(startsAWord)].slice(0, MOST_OFFERED);
    const label = typed || host.unusedName?.();
    const fresh = label && !same.length ? [{ label, text: `New ${this.noun} “${label}”` }] : [];
    return [...same, ...starting, ...fresh, ...known((name) => place(name) > 0 && !startsAWord(name)).slice(0, MOST_OFFERED)];
  }
}

class MultiLabel extends Classification {
  noun = "tag";
  heading = "Tags";
  isSingle = false;
  blank = "";

  namesIn = (label) => label.split(TAG_SEPARATOR).filter(Boolean);

  // A tag is switched on or off.
  withChoice = (label, choice) => {
    const tags = new Set(this.namesIn(label));
    for (const tag of this.namesIn(choice).map((part) => part.trim())) if (tag && !tags.delete(tag)) tags.add(tag);
    return [...tags].sort().join(TAG_SEPARATOR);
  };
}

class Regression extends Classification {
  noun = "number";
  hasNames = false;

  startsTyping = (key) => /^[\d.,-]$/.test(key);

  // Nothing for what is no number, nor for "1,500", which could be either of two.
  offersFor(typed) {
    const plain = typed.replace(",", ".");
    const isNumber = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) && Math.abs(Number(plain)) < 1e30;
    if (!isNumber || /^[+-]?[1-9]\d{0,2},\d{3}$/.test(typed)) return [];
    return [{ label: String(Number(plain)), text: `Use ${Number(plain)}` }];
  }
}

const TASKS = { classes: new Classification(), tags: new MultiLabel(), number: new Regression() };
