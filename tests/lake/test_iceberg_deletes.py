"""Position deletes, deletion vectors and equality deletes."""
import random

import pytest

from harness.lake import IcebergTable, field, holds, refused

pytestmark = pytest.mark.sanitize

ID, KEY, PART = field(1, "id", "long"), field(2, "k", "string"), field(3, "p", "int")


def rows(*values):
    listed = ", ".join(str(row).replace("None", "null") for row in values)
    return f"select id::bigint as id, k::varchar as k, p::int as p from (values {listed}) v(id, k, p)"


def ids(cluster, folder):
    return [id for id, in cluster.rows(f"select id from {folder.name} order by id")]


@pytest.mark.parametrize("kind", ["positions", "vector"])
def test_positions_do_not_shift_when_row_groups_are_skipped_or_divided(cluster, folder, kind):
    table = IcebergTable(folder, cluster.oracle, ID, version=3 if kind == "vector" else 2)
    file = table.write("select range as id from range(600000)", options=", row_group_size 20000")
    gone = [*range(0, 600000, 997), *range(300000, 310000, 2), 599999]
    table.commit(file)
    table.commit(table.delete_by_vector(file, sorted(set(gone))) if kind == "vector"
                 else table.delete_positions({file: gone}))
    expected = ("select range as id from range(599999) "
                "where id % 997 > 0 and not (id between 300000 and 309999 and id % 2 = 0)")
    for condition in ("true", "id >= 305000", "id between 498495 and 498505"):
        holds(cluster, folder, expected, f"select count(*), sum(id), min(id) from {{}} where {condition}")
    holds(cluster, folder, expected, "select count(*) from {}")


def test_columns_that_are_named_like_duckdbs_own(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, field(1, "file_row_number", "long"), field(2, "file_index", "long"))
    select = "select 9 - range as file_row_number, 7::bigint as file_index from range(10)"
    first, second = table.write(select), table.write(select)
    table.commit(first, second, table.delete_positions({first: [0], second: [1, 2]}))
    holds(cluster, folder, f"({select} offset 1) union all ({select} where range not in (1, 2))")


def test_a_position_delete_spares_a_file_that_is_added_again_later(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, KEY, PART)
    file = table.write(rows((1, "a", 0), (2, "b", 0)), name="again")
    table.commit(file, table.delete_positions({file: [0]}, referenced_data_file=file.path))
    assert ids(cluster, folder) == [2]
    table.commit(table.write(rows((1, "a", 0), (2, "b", 0)), name="again"), removed=[file])
    assert ids(cluster, folder) == [1, 2]


def test_a_vector_replaces_position_deletes_and_must_be_whole(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, version=3)
    file = table.write("select range as id from range(4)")
    table.commit(file, table.delete_positions({file: [0]}))
    table.commit(table.delete_by_vector(file, [1]))
    assert ids(cluster, folder) == [0, 2, 3]
    [path] = folder.glob("data/*.puffin")
    content = path.read_bytes()
    path.write_bytes(content[:-6] + b"\2" + content[-5:])
    refused(cluster, f"from {folder.name}", "deletion vector is damaged: it has the wrong checksum")
    path.unlink()
    refused(cluster, f"from {folder.name}", path.name)


def test_equality_deletes_match_nulls(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, KEY, PART)
    table.commit(table.write(rows((1, None, 1), (2, None, None), (3, "a", None), (4, "a", 1), (5, "", None))))
    table.commit(table.delete_equal(rows((9, None, None), (9, "a", 1)), [2, 3]))
    assert ids(cluster, folder) == [1, 3, 5]
    assert cluster.value(f"select count(*) from {folder.name}") == 3


def test_equality_deletes_keep_to_their_partition_and_to_older_files(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, KEY, PART)
    table.partition_by((3, "identity", "int"))
    table.commit(*(table.write(rows((id, "a", p), (id + 10, "b", p)), [p]) for id, p in enumerate([1, 2, None])))
    table.commit(table.delete_equal("select 'a' as k", [2], [1]), table.write(rows((3, "a", 1)), [1]))
    assert ids(cluster, folder) == [1, 2, 3, 10, 11, 12]
    table.partition_by((3, "truncate[1]", "int"))
    table.commit(table.delete_equal("select 'a' as k", [2], [2]))
    assert ids(cluster, folder) == [1, 2, 3, 10, 11, 12]
    table.partition_by()
    table.commit(table.delete_equal("select 'b' as k", [2]))
    assert ids(cluster, folder) == [1, 2, 3]
    assert cluster.rows(f"select id from {folder.name} where p = 1") == [(3,)]


def test_equality_deletes_on_a_nested_a_widened_and_a_dropped_field(cluster, folder):
    inner = [field(5, "other", "int"), field(6, "key", "int")]
    table = IcebergTable(folder, cluster.oracle, ID, field(2, "n", "int"), field(4, "s", inner))
    table.commit(table.write("select range as id, range::int as n, {'other': 0, 'key': range::int} as s from range(4)"))
    table.commit(table.delete_equal("select {'key': 1} as s", [6], fields=[field(4, "s", inner[1:])]))
    table.commit(table.delete_equal("select 2 as n", [2]))
    table.evolve(ID, field(2, "wide", "long"))
    table.commit(table.delete_equal("select 3::bigint as wide", [2]))
    table.evolve(ID, field(7, "n", "int"))
    table.save()
    assert cluster.rows(f"from {folder.name}") == [(0, None)]
    table.commit(table.delete_equal("select 0::bigint as id", [7]))
    refused(cluster, f"from {folder.name}", 'lacks the field "n"')


@pytest.mark.parametrize("seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))])
def test_a_random_history_of_deletes(cluster, folder, seed):
    chance, table = random.Random(seed), IcebergTable(folder, cluster.oracle, ID, KEY, PART, version=3)
    live, vectors, snapshots, next_id = {}, {}, {}, 0  # live: for each file, its rows or None for one that is deleted
    for _ in range(12):
        if chance.random() < 0.3:
            table.partition_by(*chance.choice([[], [(3, "identity", "int")]]))
        spec, part = len(table.specs) - 1, chance.choice([1, 2, None])
        added, removed = [], []
        if live and chance.random() < 0.5:
            keys, columns = (0, chance.choice(["a", "b", None]), part), chance.choice([[2], [2, 3]])
            added.append(table.delete_equal(rows(keys), columns, [part]))
            for file, held in live.items():
                if not table.specs[spec] or (file.spec, file.entry["partition"]) == (spec, added[0].entry["partition"]):
                    held[:] = [None if row and all(row[c - 1] == keys[c - 1] for c in columns) else row for row in held]
        new = [(next_id + i, chance.choice(["a", "b", None]), part) for i in range(6)]
        added.append(table.write(rows(*new), [part]))
        live[added[-1]], next_id = new, next_id + 6
        file, position = chance.choice(list(live)), chance.randrange(6)
        live[file][position] = None
        if file in vectors or chance.random() < 0.3:
            removed += [vectors[file]] if file in vectors else []
            vectors[file] = table.delete_by_vector(file, [i for i, row in enumerate(live[file]) if not row])
            added.append(vectors[file])
        else:
            added.append(table.delete_positions({file: [position]},
                                                referenced_data_file=chance.choice([None, file.path])))
        snapshots[table.commit(*added, removed=removed)] = rows(*(row for held in live.values() for row in held if row))
    for snapshot, expected in snapshots.items():
        condition = chance.choice(["true", "true", "p = 1", "p is null", "k = 'a'"])
        holds(cluster, f"{folder.name} at (version => {snapshot})", expected, f"from {{}} where {condition}")
