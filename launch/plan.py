"""What to do about each run, as a pure function of the runs' states and the room in the queue."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from launch.runs import Run
from launch.survey import ALIVE, STOPPED, WAITING, Standing


@dataclass(frozen=True)
class Action:
    standing: Standing
    verb: str  # submit, hold or skip
    reason: str
    successors: int = 0
    place: int = 0  # in the order of submission


def plan(
    standings: Sequence[Standing],
    room: int | None,
    successors: int = 0,
    retry: bool = False,
    lacking: Mapping[Run, Set[str]] | None = None,
) -> list[Action]:
    """`room` is how many more jobs may be queued, or None without a cap.

    `lacking` has each run's long stages that are not built yet.
    """
    lacking, actions, wanted = lacking or {}, {}, []
    building = {key for each in standings if each.state in ALIVE for key in lacking.get(each.run, ())}
    for each in _by_priority(
        [each for each in standings if each.state in WAITING or (retry and each.state in STOPPED)]
    ):
        if awaited := building.intersection(lacking.get(each.run, ())):
            actions[each.run] = Action(each, "hold", f"another run is building the shared stage {min(awaited)}")
        else:
            building.update(lacking.get(each.run, ()))
            wanted.append(each)
    room = len(wanted) * (1 + successors) if room is None else max(0, room)
    spare = room - len(wanted)  # successors get only the room that no run needs
    for place, each in enumerate(wanted):
        if place < room:
            extra = min(successors, max(0, -(-(spare - place) // len(wanted))))
            actions[each.run] = Action(each, "submit", _why(each), extra, place)
        else:
            actions[each.run] = Action(each, "hold", "no room under the job cap")
    return [actions.get(each.run) or Action(each, "skip", _why(each)) for each in standings]


def _by_priority(standings: Sequence[Standing]) -> list[Standing]:
    """Runs with work on disk come first. Then one seed of each level, so that jobs build different shared stages."""
    seen: Counter[tuple[str, str]] = Counter()
    rank = {}
    for each in standings:
        level = each.run.cell.dataset, each.run.cell.noise
        rank[each.run] = not each.attempts, seen[level]
        seen[level] += 1
    return sorted(standings, key=lambda each: rank[each.run])


def _why(standing: Standing) -> str:
    return f"{standing.state}: {standing.reason}" if standing.reason else standing.state
