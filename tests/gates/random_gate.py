"""The random-query gate. A seed fixes the tables, their placement, the settings and the query."""
import contextlib
import tempfile
from pathlib import Path
from typing import Iterator

from harness import Cluster, Oracle, OracleError, faults
from harness.compare import surplus
from harness.oracle import Answer

from .generator.queries import Query
from .generator.world import World
from .tally import Tally

SEEDS_PER_WORLD = 100
# Nearly every query takes milliseconds, but DuckDB itself does not finish one in several thousand.
ORACLE_SECONDS = 10


@contextlib.contextmanager
def running(world: World) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="skein-random-") as root:
        with Cluster(world.write(Path(root)), worker_flags=["--threads", world.threads]) as cluster:
            if world.analyzed:
                cluster.rows("analyze")
            yield cluster


def query_for(seed: int, world: World, oracle: Oracle) -> tuple[Query, Answer]:
    """A seed's query is the first that DuckDB answers. An empty answer proves little, so most seeds go on."""
    for attempt in range(10):
        query = Query(seed * 10 + attempt, world.tables)
        with contextlib.suppress(OracleError), oracle.time_limit(ORACLE_SECONDS):
            answer = oracle.query(query.sql)
            if not answer.trivial or seed % 5 == 0 or attempt >= 3:
                return query, answer
    raise AssertionError(f"DuckDB refuses every query of seed {seed}")


def other_answer(oracle: Oracle, sql: str, optimised: Answer) -> Answer | None:
    """Now and then DuckDB's optimiser changes DuckDB's own answer, and the plain plan is the one to trust."""
    oracle.execute("pragma disable_optimizer")
    try:
        with oracle.time_limit(ORACLE_SECONDS):
            plain = oracle.query(sql)
        # Without a real difference, this would be a second chance for a fault that comes and goes.
        return plain if len(plain.rows) != len(optimised.rows) or surplus(plain.rows, optimised.rows) else None
    except OracleError:
        return None
    finally:
        oracle.execute("pragma enable_optimizer")


def run_seed(tally: Tally, cluster: Cluster, world: World, seed: int, overrides: dict[str, object]) -> str | None:
    """Returns what went wrong."""
    assert cluster.oracle
    query, answer = query_for(seed, world, cluster.oracle)
    settings = world.settings(seed) | overrides
    problem = tally.check(cluster, query.sql, settings, answer) or ""
    if problem.startswith("FeatureNotSupported") and "DuckDB's plan is unsound" in problem:
        tally.unsound.append(seed)
        settings["fallback"] = "allow"
        problem = tally.check(cluster, query.sql, settings, answer) or ""
    if problem.startswith("Mismatch") and (plain := other_answer(cluster.oracle, query.sql, answer)):
        if not tally.check(cluster, query.sql, settings, plain):
            tally.disputed.append(seed)
            return None
    return problem


def run_seeds(seeds: range, overrides: dict[str, object], slow_worker: bool = False) -> Tally:
    """All the seeds must belong to one world."""
    world = World(seeds[0] // SEEDS_PER_WORLD)
    tally = Tally()
    try:
        with running(world) as cluster, contextlib.ExitStack() as stack:
            if slow_worker:
                stack.enter_context(faults.stuttering(cluster.workers[-1], period=0.01))
            for seed in seeds:
                if problem := run_seed(tally, cluster, world, seed, overrides):
                    replay = f"scripts/gate replay {seed}" + "".join(f" --set {n}={v}" for n, v in overrides.items())
                    tally.failures.append(f"seed {seed} ({replay}): {problem[:600]}{cluster.revive()}")
    except AssertionError as error:
        tally.failures.append(f"seeds {seeds[0]} to {seeds[-1]}: {error}")
    return tally


def by_world(first: int, count: int) -> list[range]:
    starts = range(first - first % SEEDS_PER_WORLD, first + count, SEEDS_PER_WORLD)
    return [range(max(start, first), min(start + SEEDS_PER_WORLD, first + count)) for start in starts]


def smallest_failure(cluster: Cluster, query: Query, settings: dict[str, object]) -> tuple[str, str] | None:
    for sql in [*sorted(query.parts, key=len), query.sql]:
        with contextlib.suppress(OracleError):
            if problem := Tally().check(cluster, sql, settings):
                return sql, problem + cluster.revive()
    return None


def replay(seed: int, overrides: dict[str, object], serve: bool) -> bool:
    """Prints the seed's case and, if it fails, its smallest failing subquery with the plan."""
    world = World(seed // SEEDS_PER_WORLD)
    settings = world.settings(seed) | overrides
    with running(world) as cluster:
        assert cluster.oracle
        query, _ = query_for(seed, world, cluster.oracle)
        failure = smallest_failure(cluster, query, settings)
        sql, outcome = failure or (query.sql, "matches DuckDB")
        statements = [f"set skein.{name} = '{value}';" for name, value in {**cluster.settings, **settings}.items()]
        plan = cluster.psql("-qAt", "-c", " ".join(statements), "-c", f"explain {sql}")
        print(world, " ".join(statements), sql, plan.stdout + plan.stderr + outcome, sep="\n\n", flush=True)
        if serve:
            input(f"Serving; connect with: psql '{cluster.conninfo.strip()}'\nPress Enter to stop. ")
    return not failure
