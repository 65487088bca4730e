"""Writes a small program at random: its variables, kernels and functions, where each lives, and who uses it when.

Nothing here knows what a program should print. Every name has the program's seed in it, so that many programs can share
one set of sources.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field

from layout import COMMON, CORE, DEVICE_HEADER, HEADER, MAIN, SUPPORT, Layout

HEADERS = (HEADER, DEVICE_HEADER)
NAME_STARTS = ["do", "do", "do", "cuda", "cu", "nv", "__", "hostRef", "lib"]


@dataclass
class Thing:
    """A variable or a function."""

    text: str  # how code names it
    home: str
    is_internal: bool = False  # to its source, and to each source if it is in a header
    is_exported: bool = False  # even where hidden is the default
    needs: set[str] = field(default_factory=set)  # the sources whose symbols a function in a header names
    name: str = ""
    is_constant: bool = False


class Program:
    def __init__(self, seed: int, layout: Layout) -> None:
        self.seed, self.layout, self.draw = seed, layout, random.Random(f"program {seed}")
        self.sources: dict[str, list[str]] = defaultdict(list)
        self.imported: list[str] = []  # the names that the program takes from its libraries
        self.has_weak_device_code = False
        self.count = 0
        self.own = [f"{name}.cu" for name in layout.libraries]
        self.device_variables = [self.device_variable() for _ in range(self.draw.choice([1, 1, 2]))]
        self.host_variables: list[Thing] = []
        self.functions: list[Thing] = []
        for _ in range(self.draw.randint(1, 4)):
            self.functions.append(self.function())
        self.write_main()

    @property
    def may_have_rivals(self) -> bool:
        return self.layout.device_files > 1 and (self.layout.has_common or self.has_weak_device_code)

    def sometimes(self, chance: float) -> bool:
        return self.draw.random() < chance

    def fresh(self, start: str) -> str:
        self.count += 1
        return f"{start}P{self.seed}n{self.count}z"

    def some_source(self, *choices: str) -> str:
        absent = {COMMON, SUPPORT} - set(self.layout.common_sources)
        return self.draw.choice([source for source in choices if source not in absent])

    # Variables

    def device_variable(self) -> Thing:
        home = self.some_source(
            DEVICE_HEADER, DEVICE_HEADER, COMMON, COMMON, COMMON, self.draw.choice(self.own)
        )
        forms = ["static", "static", "inline", "template"] if home == DEVICE_HEADER else ["static", "", ""]
        form = self.draw.choice(forms) if self.layout.rdc else "static"
        name, space = self.fresh("v"), self.draw.choice(["__constant__", "__device__"])
        start = {"template": f"template <class T> {space} T", "": f"{space} int"}.get(
            form, f"{form} {space} int"
        )
        self.sources[home].append(f"{start} {name}[2] = {{{self.draw.choice([0, 0, 7])}}};")
        if home == COMMON and not form:
            self.sources[DEVICE_HEADER].append(f"extern {space} int {name}[2];")
        self.has_weak_device_code |= form in ("inline", "template")
        text = f"{name}<int>" if form == "template" else name
        return Thing(text, home, form == "static", name=name, is_constant=space == "__constant__")

    def host_variable(self, user: str, view: str) -> Thing:
        """Code in `user` can name it, as it is seen from the source `view`."""
        name, storage = self.fresh("h"), "thread_local " * self.sometimes(0.15)
        sources = sorted(self.layout.callable_from(view) - {MAIN})
        home = self.draw.choice([HEADER, HEADER, HEADER, user, *sources])
        if home in HEADERS:
            form = self.draw.choice(["inline", "static", "accessor", "accessor", "member"])
            self.sources[HEADER].append(
                {
                    "accessor": f"inline int &{name}() {{ static {storage}int only; return only; }}",
                    "member": f"template <class T> struct {name} {{ static inline {storage}T only; }};",
                }.get(form, f"{form} {storage}int {name};")
            )
            text = {"accessor": f"{name}()", "member": f"{name}<int>::only"}.get(form, name)
            return Thing(text, HEADER, form == "static")
        if home == user and (home == MAIN or self.sometimes(0.5)):
            self.sources[home].append(f"static {storage}int {name};")
            return Thing(name, home, True)
        is_exported = home not in self.layout.held_with(view) or self.sometimes(0.5)
        mark = "API " * is_exported
        if home == CORE and self.sometimes(0.6):
            self.sources[HEADER].append(f"API int &{name}();")
            self.sources[home].append(f"int &{name}() {{ static int *only = new int(); return *only; }}")
            return Thing(f"{name}()", home, is_exported=True, name=name)
        self.sources[HEADER].append(f"extern {mark}{storage}int {name};")
        self.sources[home].append(f"{storage}int {name};")
        return Thing(name, home, is_exported=is_exported, name=name)

    # Kernels

    def kernel(self, verb: str, variable: Thing, user: str) -> str:
        """The recording runtime imitates a kernel by its verb and its variable's name."""
        is_everywhere = variable.home == DEVICE_HEADER or (
            variable.home == COMMON and not variable.is_internal
        )
        homes = [user, DEVICE_HEADER, DEVICE_HEADER] if is_everywhere else [user]
        home = self.some_source(*homes, *[COMMON] * (is_everywhere and self.layout.rdc))
        form = self.draw.choice(["static", "template"] if home == DEVICE_HEADER else ["static", "", ""])
        form = form if home in (user, DEVICE_HEADER) else ""
        self.has_weak_device_code |= form == "template"
        space, name = self.fresh("k"), f"{verb}_{variable.name}"
        extra = " + OWN_NUMBER" * self.sometimes(0.15)
        signature, body = {
            "read": ("(int *out)", f"*out = {variable.text}[0] + 1000 * {variable.text}[1]{extra};"),
            "bump": ("(int *out)", f"*out = ++{variable.text}[0];"),
            "fill": ("(int value)", f"{variable.text}[0] = value;"),
        }[verb]
        start = "template <class T>" if form == "template" else form
        self.sources[home].append(
            f"namespace {space} {{ {start} __global__ void {name}{signature} {{ {body} }} }}"
        )
        if home == COMMON and not form:
            self.sources[DEVICE_HEADER].append(f"namespace {space} {{ __global__ void {name}{signature}; }}")
        return f"{space}::{name}" + "<int>" * (form == "template")

    def kernel_for_main(self) -> list[str]:
        """One that its library never names, and that the program launches by its address."""
        layout = self.layout
        if (
            layout.plugins
            or not layout.exports_entities
            or layout.runtime == "static"
            or layout.main_has_device_code
        ):
            return []
        name = self.fresh("store")
        self.sources[self.draw.choice(self.own)].append(
            f"API __global__ void {name}(int *out) {{ *out = 5; }}"
        )
        self.sources[MAIN].append(f"void {name}(int *);")
        self.imported.append(name)
        return [f"SHOW_LAUNCH({self.site()}, launch_by_address((void *){name}, out));"]

    # Statements

    def site(self) -> int:
        self.count += 1
        return self.count

    def can_name(self, thing: Thing, user: Thing, view: str) -> bool:
        if thing.home in HEADERS:
            fits = thing.home == HEADER or self.layout.is_cuda(user.home)
            return (
                fits and thing.needs <= self.layout.callable_from(view) and (view != MAIN or not thing.needs)
            )
        if thing.is_internal:
            return thing.home == user.home
        return thing.home in self.layout.held_with(view) or (
            thing.is_exported and thing.home in self.layout.callable_from(view)
        )

    def use(self, thing: Thing, user: Thing, view: str) -> str:
        user.needs |= thing.needs if thing.home in HEADERS else {thing.home} - {CORE}
        if view == MAIN and thing.name:
            self.imported.append(thing.name)
        return thing.text

    def some_host_variable(self, user: Thing, view: str) -> str:
        known = [it for it in self.host_variables if self.can_name(it, user, view)]
        if not known or self.sometimes(0.3):
            known = [self.host_variable(user.home, view)]
            self.host_variables += known
        return self.use(self.draw.choice(known), user, view)

    def device_statement(self, user: Thing, chance_of_write: float) -> str | None:
        known = [
            it
            for it in self.device_variables
            if it.home in (DEVICE_HEADER, user.home) or (it.home == COMMON and not it.is_internal)
        ]
        if not known or not self.layout.is_cuda(user.home):
            return None
        variable = self.draw.choice(known)
        text, value = variable.text, self.draw.choice(["x", "x", "123"])
        writes = ["upload"] * 5 + [
            "upload_in_stream",
            "upload_by_address",
            "upload_by_graph",
            "upload_second",
        ]
        writes += ["fill"] * (not variable.is_constant)
        reads = ["read"] * 8 + ["download"] * 2 + ["bump"] * (not variable.is_constant)
        verb = self.draw.choice(writes if self.sometimes(chance_of_write) else reads)
        if verb in ("read", "bump"):
            return f"SHOW_LAUNCH({self.site()}, {self.kernel(verb, variable, user.home)}<<<1, 1>>>(out));"
        if verb == "fill":
            return f"{self.kernel(verb, variable, user.home)}<<<1, 1>>>({value}); FINISH();"
        if verb == "download":
            return f"SHOW_DOWNLOAD({self.site()}, {text});"
        return f"{verb.upper()}({text}, {value});"

    def call(self, user: Thing, view: str) -> str | None:
        known = [it for it in self.functions if self.can_name(it, user, view)]
        return f"{self.use(self.draw.choice(known), user, view)}(x);" if known else None

    def work(self, user: Thing, view: str) -> str:
        """What is worth doing only once, or only when asked."""
        first = self.device_statement(user, 1) if self.sometimes(0.7) else None
        return first or self.call(user, view) or self.device_statement(user, 1) or ""

    def statement(self, user: Thing, view: str) -> str:
        kind = self.draw.choices(
            ["device", "call", "guard", "asked", "once", "singleton", "count", "set", "show"],
            [8, 8, 4, 2, 1, 1, 1, 1, 1],
        )[0]
        if kind in ("device", "call"):
            first = self.device_statement(user, 0.4) if kind == "device" else None
            return first or self.call(user, view) or self.device_statement(user, 0.4) or ""
        if kind == "asked":
            return f"if (x % 2) {{ {self.work(user, view)} }}"
        if kind == "once":
            name = self.fresh("once")
            return f"static int {name} = [x] {{ {self.work(user, view)} return x; }}(); (void){name};"
        if kind == "singleton":
            name = self.fresh("Only")
            made = f"struct {name} {{ int setting = 0; {name}(int x) {{ {self.work(user, view)} }} }};"
            return f"{made} static {name} the{name}(x); SHOW({self.site()}, the{name}.setting); the{name}.setting = x;"
        variable = self.some_host_variable(user, view)
        return {
            "guard": lambda: f"if (!{variable}) {{ {self.work(user, view)} {variable} = 1; }}",
            "count": lambda: f"SHOW({self.site()}, ++{variable});",
            "set": lambda: f"{variable} = x % 3;",
            "show": lambda: f"SHOW({self.site()}, {variable});",
        }[kind]()

    def body(self, user: Thing, view: str, most: int) -> str:
        return " ".join(self.statement(user, view) for _ in range(self.draw.randint(1, most)))

    # Functions

    def function(self) -> Thing:
        own = self.draw.choice(self.own)
        home = self.some_source(
            DEVICE_HEADER, DEVICE_HEADER, HEADER, HEADER, COMMON, COMMON, COMMON, SUPPORT, own, own
        )
        name = self.fresh(self.draw.choice(NAME_STARTS) + "Work")
        function = Thing(name, home, name=name * (home not in HEADERS))
        view = self.some_source(own, own, COMMON, SUPPORT) if home in HEADERS else home
        body = self.body(function, view, 2)
        if home in HEADERS:
            form = self.draw.choice(["inline", "inline", "static inline", "template <class T>"])
            marks = self.draw.choice(
                ["", "NOINLINE ", "NOINLINE ", "NOINLINE HIDDEN " * ("static" not in form)]
            )
            self.sources[home].append(f"{form} {marks}void {name}(int x) {{ {body} }}")
            function.text += "<int>" * ("template" in form)
            return function
        function.is_exported = self.sometimes(0.7)
        start = 'extern "C" ' * self.sometimes(0.4) + "API " * function.is_exported
        self.sources[HEADER].append(f"{start}void {name}(int x);")
        self.sources[home].append(f"{'WEAK ' * self.sometimes(0.05)}void {name}(int x) {{ {body} }}")
        can_override = not self.layout.plugins and home not in self.layout.held_with(MAIN)
        if can_override and function.is_exported and self.sometimes(0.08):
            self.sources[MAIN].append(f"void {name}(int x) {{ SHOW({self.site()}, x); }}")
        return function

    def write_main(self) -> None:
        steps = []
        for library in self.layout.libraries:
            entry, source = f"enter_{library}_P{self.seed}z", f"{library}.cu"
            user = Thing(entry, source)
            body = self.body(user, source, 3)
            last = self.device_statement(user, 0) or self.call(user, source)
            self.sources[source].append(f'extern "C" API void {entry}(int x) {{ {body} {last or ""} }}')
            steps += [f'ENTER("{library}", {entry}, x);'] * self.draw.choice([1, 2, 2])
            self.sources[MAIN].append(f'extern "C" void {entry}(int x);')
        steps += [self.statement(Thing("", MAIN), MAIN) for _ in range(self.draw.choice([0, 0, 1, 2]))]
        steps += self.kernel_for_main() if self.sometimes(0.3) else []
        self.draw.shuffle(steps)
        numbered = " ".join(f"{{ int x = {11 + number}; {step} }}" for number, step in enumerate(steps))
        self.sources[MAIN].append(f"static void program{self.seed}() {{ {numbered} }}")
