"""Keeping the seeds of one setting to one version of the learner's code, so that no mean mixes two."""

from collections.abc import Sequence
from typing import Any

from dungeon_envs._api import InputError

from ..._common.notes import note
from ..._common.spelling import as_option
from ..._common.user_code import UserObjects
from ..config.allow_code import code_in
from ..participants import learner_factory, provenance
from .trials import Trial


def made_by(trial: Trial) -> dict[str, Any]:
    """Give the `defaults` and the `source` of a trial's learner, as it is now."""
    if code_in(trial.config):
        return provenance(trial.config, learner_factory(trial.config, trial.objects or UserObjects()))
    # A built-in learner is not imported, since with a cluster this machine needs no torch.
    return {"defaults": None, "source": trial.config.support.source}


def _stored_source(trial: Trial) -> str | None:
    return trial.run.facts()["source"] if trial.run.result() else None


def require_one_version(seeds: Sequence[Trial], before_training: bool) -> None:
    """Refuse some trials of one setting, if they were trained by two versions or are about to be."""
    finished = {source: trial for trial in seeds if (source := _stored_source(trial))}
    sources = set(finished)
    if before_training and sources and not all(trial.run.result() for trial in seeds):
        sources.add(made_by(seeds[0])["source"])
    if len(sources - {None}) > 1:
        folders = " and ".join(str(trial.run.path) for trial in finished.values())
        raise InputError(
            f"the learner's code has changed since some seeds were trained, and a mean would mix the versions: see "
            f"{folders}. Delete the trials of the earlier code, or choose another {as_option('out')}."
        )


def note_changed_code(trials: Sequence[Trial]) -> None:
    """Tell of two settings that were trained by different versions, as happens when a learner gains a setting."""
    sources: dict[tuple[str, ...], str] = {}
    for trial in trials:
        source = _stored_source(trial)
        if source and sources.setdefault((trial.config.learner, *code_in(trial.config)), source) != source:
            note(f"the learner's code was changed between trials, such as before {trial.run.path}.")
            return
