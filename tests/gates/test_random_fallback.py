"""The random gate's queries, each forced into the fallback, which must gather all that the query needs."""
import pytest

from . import random_gate
from .generator.world import World
from .tally import Tally


@pytest.mark.full
def test_random_queries_in_the_fallback():
    world = World(30)
    with random_gate.running(world) as cluster:
        for seed in range(3000, 3030):
            query, _ = random_gate.query_for(seed, world, cluster.oracle)
            sql = f"select answer.* from ({query.sql}) answer where alias(answer) <> ''"
            assert not Tally().check(cluster, sql, world.settings(seed) | {"fallback": "allow"}), f"{seed}: {sql}"
