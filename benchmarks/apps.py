"""How long every control of the apps takes. Run: OPENBLAS_NUM_THREADS=1 python benchmarks/apps.py

Each app is attached to a Bokeh document, so its plots are built as for a browser. The figures are processor
seconds from a change until "Working…" is set, until the step's view is replaced, and until all is computed.
"""

from functools import partial
from time import process_time

import numpy as np
import pandas as pd
from bokeh.document import Document
from panel import widgets

import nirx
from nirx.apps.entries import Fields

TARGET, REPEATS = 0.3, 3
TYPED = {"range": "1200-8000", "bands": "1400-5000", "limit": "0.9", "lab_error": "0.1", "reason": "spilt"}
TYPED |= {"pattern": "{day}", "id_column": "sample", "encoding": "utf-8"}
NEEDS = {  # the settings under which a control applies
    "window": {"filter": "Smoothing"},
    "n_independent": {"selection": "ica"},
    "height": {"selection": "ica"},
    "width": {"selection": "moving_window"},
    "window_components": {"selection": "moving_window"},
    "limit": {"selection": "moving_window"},
    "n_components": {"model": "pls"},
    "neurons": {"model": "ann"},
    "lab_error": {"model": "pls"},
    "specification": {"model": "pls"},
    "product_name": {"model": "pls"},
    "clear": {"bands": TYPED["bands"]},
}


def uploads():
    """200 simulated spectra of 701 channels, and their reference sheet."""
    flours = nirx.simulate.samples(200)
    sheet = pd.DataFrame({name: flours[name].to_series() for name in ("protein", "water")})
    sheet["lot"] = np.resize(["a", "b"], len(sheet))
    tables = {"scans": flours.to_pandas(), "references": sheet}
    return {name: [(f"{name}.csv", table.to_csv().encode())] for name, table in tables.items()}


def moves_of(app, name, files):
    """Every other choice of a list, and one move of any other control."""
    control = app.controls[name]
    match control:
        case widgets.Button():
            return {name: partial(app.press, name)}
        case Fields():
            values = {name: {"protein": "%" if name == "units" else (7, 9)}}
        case widgets.MultiSelect() | widgets.MultiChoice():
            values = {name: control.values[:1]} if control.values else {}
        case widgets.Select() | widgets.RadioButtonGroup():
            choices = zip(control.labels, control.values)
            values = {f"{name}: {label}": value for label, value in choices if value != control.value}
        case widgets.Checkbox():
            values = {name: not control.value}
        case widgets.TextInput():
            values = {name: TYPED.get(name, "1")}
        case widgets.Widget():
            values = {name: control.value + control.step}
        case _:
            return {name: partial(control.send, files[name])}
    return {label: partial(setattr, control, "value", value) for label, value in values.items()}


def timed(app, prepare, move):
    marks, runs, draw = {}, [], app.screen.draw
    watcher = app.screen.progress.param.watch(
        lambda _: marks.setdefault("progress", process_time()), "object"
    )
    app.screen.draw = lambda *args: (draw(*args), marks.update(view=process_time()))
    while len(runs) < REPEATS and sum(run[-1] for run in runs) < 2:  # slow moves run once
        prepare()
        marks.clear()
        start = process_time()
        move()
        runs.append(np.array([marks["progress"], marks["view"], process_time()]) - start)
    app.screen.draw = draw
    app.screen.progress.param.unwatch(watcher)
    return np.median(runs, axis=0)


def measure(app, files):
    document = Document()
    document.add_root(app.layout.get_root(document))
    settings = {}

    def start_from(step, **more):
        for name in files if files and not app.steps[0].uploads["references"] else ():
            app.controls[name].send(files[name])
        app.set(**settings | more)
        app.open(step.title)

    start_from(app.steps[-1])
    settings = {name: app.controls[name].value for name in app.defaults}
    for number, step in enumerate(step for step in app.steps if not step.stands_alone):
        fast = {"model": "pls"} if files and step.title in ("Validate", "Download") else {}
        before = partial(start_from, app.steps[number - 1], **fast)
        yield f"open {step.title}", *timed(app, before, partial(app.open, step.title))
        if step.title == "Select bands":
            yield (
                "drag a band",
                *timed(app, partial(start_from, step), partial(step.copies[0].drag, 1400, 5000)),
            )
        for name in list(step.controls):
            prepare = partial(start_from, step, **NEEDS.get(name, {}))
            prepare()
            for label, move in moves_of(app, name, files).items():
                yield label, *timed(app, prepare, move)
    yield "show the code", *timed(app, lambda: None, lambda: app.screen.show_code.param.trigger("value"))
    if app.screen.reset.visible:
        changed = partial(start_from, app.steps[0], seed=1)
        yield "paper's settings", *timed(app, changed, lambda: app.screen.reset.param.trigger("clicks"))


def main():
    names = ("irradiated_rice", "lotus_seeds", "rice_texture")
    apps = {name: (getattr(nirx.studies, name).app, {}) for name in names}
    summary = {}
    for name, (make, files) in (apps | {"workbench": (nirx.apps.workbench, uploads())}).items():
        table = pd.DataFrame(measure(make(), files), columns=["move", "progress", "view", "all"]).set_index(
            "move"
        )
        print(f"\n{name}\n{table.round(3).to_string()}", flush=True)
        summary[name] = {
            "moves": len(table),
            "latest progress": table["progress"].max(),
            "median view": table["view"].median(),
            f"views within {TARGET} s": (table["view"] <= TARGET).sum(),
            "median all": table["all"].median(),
            "slowest": table["all"].max(),
            "which": table["all"].idxmax(),
        }
    print("", pd.DataFrame.from_dict(summary, orient="index").round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
