"""Keeping a model right: adding specimens, and choosing which ones to add."""

from dataclasses import replace
from datetime import date
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import check_signal
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, listing
from nirx.core.history import read_chain
from nirx.core.samples import Samples, codes, ids_of, lookup, unique_labels
from nirx.core.steps import describe
from nirx.core.targets import Columns, Target, TargetLike, as_labels, has_reference
from nirx.models.each_target import fit_targets
from nirx.models.evaluating import references
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.space import Space
from nirx.models.transferred import through_own_transfer
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import find, fingerprint
from nirx.numerics.spread import euclidean, farthest_first, with_norms
from nirx.preprocessing import Resample
from nirx.sampling.folds import CV, SavedFolds, splitter
from nirx.sampling.table import samples_of, table

ADDED = " (added)"
NOVELTY_COMPONENTS = 10


def entry_for(text: str) -> str:
    return f"{date.today().isoformat()}: {text}."


def refit(model: Fitted, more: xr.DataArray, target: TargetLike | None, cv: CV) -> Fitted:
    old, rows = model.training, table(more)
    old.in_memory("refit")
    names = old.target.names
    columns = references(model, rows, target)
    used = np.flatnonzero(can_learn(model, columns))
    if old.origin.group not in ("specimen", None):
        lookup(columns, str(old.origin.group))
    n_steps = len(model.transfer or ()) + old.start
    if (done := read_chain(more)) is not None and done.n_fixed < len(done):
        raise NirxError(
            f"refit learns {describe(old.tail.steps)} again, so it needs the raw spectra. Pass those."
        )
    source = np.asarray(model.run(rows, n_steps=n_steps))[used]
    # A spectrum that comes again replaces its old row, and so can correct its reference value.
    kept = np.flatnonzero(find(fingerprint(np.asarray(old.spectra, dtype=float)), fingerprint(source)) < 0)
    source = np.concatenate([old.spectra[kept], source])
    new = {name: column[used] for name, column in columns.items()}
    samples = joined(
        old.samples.take(kept) if len(kept) else None, new, fingerprint(source), old.origin.group, names
    )
    goal = old.target
    if names:
        classes = goal.classes
        goal = Target.of(
            samples.columns, names, goal.task, least=1 + model.method.discriminates, decision=goal.decision
        )
        goal = (
            old.target
            if classes is not None and len(classes) == len(goal.responses) + goal.is_binary
            else goal
        )
    goal = replace(goal.transformed(old.target.transform, samples.columns), units=old.target.units)
    origin = replace(
        old.origin.with_more(more, "Refit"),
        n_missing=old.origin.n_missing + int((~has_reference(columns, names)).sum()),
        simulated=old.origin.simulated or "simulated" in more.attrs,
    )
    start = replace(
        old,
        chain=Chain(old.chain.axis, old.chain.steps[: old.start]),
        source=source,
        samples=replace(samples, targets=names, task=goal.task),
        target=goal,
        origin=origin,
        seen=fingerprint(source),
    )
    if cv is None and isinstance(model.scheme, SavedFolds):
        raise NirxError(
            f"The saved folds of {model.scheme!r} do not fit other spectra. Give that splitter as cv=."
        )
    scheme = model.scheme if cv is None else splitter(cv, 0)
    fitted = fit_targets(model.method, Folds(start.then(old.tail.steps), scheme))
    dropped = ", which replaces the adjustment" if model.adjustment is not None else ""
    text = f"refitted on {len(source)} spectra, {len(source) - len(old)} more than before{dropped}"
    return replace(fitted, transfer=model.transfer, log=(*model.log, entry_for(text)))


def can_learn(model: Fitted, columns: Columns) -> Array:
    """A mask of the rows that `refit` adds."""
    known, classes = has_reference(columns, model.target.names), model.target.classes
    if model.method.only_classes is not None and classes is not None:
        known[known] = np.isin(
            as_labels(columns[model.target.names[0]][known]).astype(str), classes.astype(str)
        )
        if not known.any():
            raise NirxError(
                f"None of these spectra is of the classes {listing(classes)}. Check their labels."
            )
    return known


def joined(
    old: Samples | None, new: dict[str, Array], fingerprints: Array, group: str | None, names: tuple[str, ...]
) -> Samples:
    """Both sets as one. An id is the same specimen in both only if its reference values agree."""
    if old is None:
        return Samples.of(new, fingerprints, group)
    both = pd.concat(
        [pd.DataFrame(part).assign(specimen=ids_of(part)) for part in (old.columns, new)], ignore_index=True
    )
    is_new = np.arange(len(both)) >= len(old)
    key = groups.combine([codes(both[name].to_numpy()) for name in ("specimen", *names)])
    clash = is_new & both["specimen"].isin(both["specimen"][~is_new]) & ~np.isin(key, key[~is_new])
    namesakes = codes(both["specimen"].str.replace(ADDED, "").to_numpy())
    both.loc[clash, "specimen"] += ADDED
    columns = {str(name): both[name].to_numpy() for name in both}
    columns |= {
        "sample": unique_labels(columns["sample"].astype(str)),
        "specimen": columns["specimen"].astype(str),
    }
    samples = Samples.of(columns, fingerprints, group)
    # The laboratory may only have measured again, so namesakes still share a fold.
    return samples if group is None else replace(samples, groups=groups.merge(samples.groups, namesakes))


def with_transfer(model: Fitted, transfer: object, keep_adjustment: bool | None) -> Fitted:
    if model.adjustment is not None and keep_adjustment is None:
        raise NirxError(
            "This model has been adjusted. If that was for the other instrument, the transfer replaces it: pass "
            "keep_adjustment=False. If it was for the model's own, pass keep_adjustment=True."
        )
    chain, own = getattr(transfer, "chain", None), model.training.chain.axis
    if not hasattr(transfer, "standards") or chain is None or model.transfer is not None:
        raise NirxError("Give the result of other.nir.transfer(to=primary), to a model that has none yet.")
    check_signal(chain.end.signal, own.signal)
    if chain.end.name != own.name or not chain.end.same_grid(own):
        chain = chain.then(Resample(own))
    text = f"takes the other instrument's spectra, through {describe(chain.steps)}"
    if model.adjustment is not None and not keep_adjustment:
        limits = model.known_limits if model.scheme is None else None  # its intervals go with it
        model, text = (
            replace(model, adjustment=None, known_limits=limits),
            f"{text}, in place of the adjustment",
        )
    model = replace(model, transfer=chain, log=(*model.log, entry_for(text)))
    return replace(model, known_limits=model.known_limits and through_own_transfer(model.known_limits, model))


def choose(model: Fitted, spectra: xr.DataArray, n: int) -> xr.DataArray:
    check_count("n", n, "spectra")
    rows = table(spectra)
    model.training.in_memory("choose")
    X = np.asarray(model.run(rows))
    unseen = np.flatnonzero(find(fingerprint(X), model.seen) < 0)
    if len(unseen) < n:
        raise NirxError(f"Only {len(unseen)} of these spectra are new to the model. Lower n.")
    spectra, units = spectra.isel(sample=unseen), samples_of(rows, "specimen").take(unseen).specimens
    known, new = np.asarray(model.X), groups.means(X[unseen], units)
    if n > len(new):
        raise NirxError(f"There are only {len(new)} specimens to choose from. Lower n.")
    both = np.concatenate([known, new])
    space = Space.principal(both, NOVELTY_COMPONENTS)
    points = space.scores(both) * np.sqrt(len(both) / space.tt / len(space))
    picks = farthest_first(
        with_norms(points), euclidean, np.ones(len(both), dtype=bool), list(range(len(known)))
    )
    chosen = np.array(list(islice(picks, len(known), len(known) + n)))
    members = groups.members(units)
    parts = [members[unit] for unit in chosen - len(known)]
    priority = np.repeat(np.arange(1, n + 1), [len(part) for part in parts])
    return spectra.isel(sample=np.concatenate(parts)).assign_coords(priority=("sample", priority))
