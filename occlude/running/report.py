"""What a trial found, as a profile and as text."""

from itertools import chain
from statistics import median

from ..profiling.exports import as_text
from ..profiling.profile import Profile, Run
from .trial import Trial

TOO_SHORT = "The game ended before enough frames had been timed. Play for a few seconds."
_BATCH = "occlude.pyglet.CulledBatch()"
_TWICE = "it is drawn more than once a frame. Give each view its own Renderer, or its own key: batch.draw(key='map')"


def as_profile(trial: Trial, name: str) -> Profile | None:
    """None unless frames of both kinds were timed."""
    rounds = trial.stretches.rounds()
    if not rounds:
        return None
    culled_turns, unculled_turns = zip(*rounds, strict=True)
    culled = list(chain(*culled_turns))
    unculled = list(chain(*unculled_turns))
    epoch = min(culled[0].start, unculled[0].start)
    largest = max(culled[-1].draws, key=lambda stats: stats.triangles)
    baseline = "none" if "none" in trial.baselines else "frustum"
    runs = [
        Run(engine, None, [timed.as_frame(epoch) for timed in chain(*turns)], [len(turn) for turn in turns])
        for engine, turns in ((largest.engine, culled_turns), (baseline, unculled_turns))
    ]
    whole = (median(timed.whole_ms for timed in frames) for frames in (culled, unculled))
    method = (
        "The times are those of the draws alone, up to the end of the GPU's work. Whole frames took {:.1f} ms culled "
        "and {:.1f} ms unculled, with the game's own work and any waiting for its timer or vsync.".format(*whole)
    )
    objects = sum(stats.objects for stats in culled[-1].draws)
    triangles = sum(stats.triangles for stats in culled[-1].draws)
    profile = Profile(name, objects, triangles, trial.driver, None, runs, timed="draws")
    profile.notes = [method, *_advice(trial, profile.pays)]
    return profile


def as_report(trial: Trial, profile: Profile | None, has_failed: bool) -> str:
    if profile:
        culled, unculled = (len(run.frames) for run in profile.runs)
        heading = f"{profile.scene}: {culled:,} culled frames and {unculled:,} unculled ones, on {profile.driver}"
        return f"{heading}\n\n{as_text(profile, in_full=False)}"
    if has_failed:
        return "No verdict: the game ended with an error before enough frames had been timed."
    if not trial.findings:
        return "The game drew no pyglet Batch and no occlude Renderer, so there was nothing to cull."
    if any(findings.has_culled for findings in trial.findings.values()):
        return "\n".join([TOO_SHORT, *_advice(trial, pays=False)])
    if advice := _advice(trial, pays=False):
        return "\n".join(["No gain yet: nothing in this game could be culled.", *advice])
    return "No gain: this game's batches hold nothing 3D to cull. Keep pyglet's Batch."


def _advice(trial: Trial, pays: bool) -> list[str]:
    lines = []
    for findings in trial.findings.values():
        lines += [f"In {findings.name}: {line}" for line in findings.lines]
        if findings.is_drawn_twice:
            lines.append(f"In {findings.name}: {_TWICE}")
        if findings.made_at and (findings.lines or (pays and findings.has_culled)):
            lines.append(f"To cull in the game itself, import occlude, and write {_BATCH} in {findings.made_at}.")
    if trial.check and trial.check.compared:
        lines.append(str(trial.check))
    return list(dict.fromkeys(lines))
