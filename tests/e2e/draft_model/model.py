"""What a draft should do, with none of its mechanism. A file is a tuple of slots, which merge independently, and a tree
maps names to files. None stands for a file that is absent."""
SLOTS = 3
GAP = "".join(f"line {number}\n" for number in range(4))
IGNORED = "out/"


def text_of(slots):
    return GAP.join(f"slot {number}: {value}\n" for number, value in enumerate(slots))


def merged(base, drafted, real):
    """The file with both sides' edits, or None if they conflict."""
    if None in (base, drafted, real):
        return None
    if any(len({old, ours, theirs}) == 3 for old, ours, theirs in zip(base, drafted, real)):
        return None
    return tuple(theirs if ours == old else ours for old, ours, theirs in zip(base, drafted, real))


class Model:
    def __init__(self, real):
        self.real = dict(real)
        self.held = {}  # name: (base, drafted)
        self.output = {}
        self.steps = []  # for each step that can be rolled back: what it found in `held`, and all of `output`

    def catch_up(self):
        for name, (base, drafted) in list(self.held.items()):
            real = self.real.get(name)
            both = merged(base, drafted, real)
            if real != base and both:
                self.held[name] = (real, both)
            if self.held[name][1] == real:
                del self.held[name]

    def conflicts(self):
        return sorted(name for name, (base, _) in self.held.items() if self.real.get(name) != base)

    def view(self):
        files = {**self.real, **{name: drafted for name, (_, drafted) in self.held.items()}, **self.output}
        return {name: slots for name, slots in files.items() if slots}

    def step(self, changes):
        self.catch_up()
        self.steps.append(({name: self.held.get(name) for name in changes}, dict(self.output)))
        for name, slots in changes.items():
            if name.startswith(IGNORED):
                self.output[name] = slots
                continue
            base = self.held[name][0] if name in self.held else self.real.get(name)
            self.held[name] = (base, slots)
            if base == slots:
                del self.held[name]
        self.catch_up()

    def roll_back(self):
        found, self.output = self.steps.pop()
        for name, held in found.items():
            self.held.pop(name, None)
            if held:
                self.held[name] = held
        self.catch_up()

    def edit_outside(self, changes):
        self.real = {name: slots for name, slots in {**self.real, **changes}.items() if slots}

    def land(self, names):
        self.edit_outside({name: self.held.pop(name)[1] for name in names})
        self.steps = []
