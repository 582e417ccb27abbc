"""Which column sets the groups and which the order in time. Unless the user says, the table does."""

from dataclasses import dataclass, replace

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.errors import InputError
from classwright.table import names
from classwright.table.cells import floats
from classwright.table.options import ColumnOptions
from classwright.table.roles import Typed, left_out
from classwright.table.structure import (
    class_follows_group,
    filled_times,
    group_codes,
    groups_outlast_times,
    in_order,
)
from classwright.table.table import Table
from classwright.wording import quoted

# An id with fewer values is a category, such as a branch; people get the benefit of the doubt.
FEWEST_GROUPS = 20
FEWEST_ENTITIES = 5


@dataclass(frozen=True)
class Ties:
    typed: list[Typed]  # with the roles that follow
    groups: Integers | None
    times: Floats | None
    notes: list[str]


def find_ties(
    table: Table,
    typed: list[Typed],
    options: ColumnOptions,
    asked: dict[str, str],
    rows: Integers,
    labels: Integers,
) -> Ties:
    """`asked` has the option that names each column, and `labels` the classes of `rows`."""
    by_name = {item.column.name: item for item in typed}
    ids = _repeating_ids(table, [item for item in typed if asked.get(item.column.name, "id") == "id"], rows)
    group, groups = _groups(table, options.group, ids, rows)
    time, times = _times(table, options.time, by_name, rows)
    notes = []
    if group and groups is not None and time and times is not None and groups_outlast_times(groups, times):
        both = f"The groups in {quoted(group)} span all of {quoted(time)}, so no split can respect both"
        if options.group is None and (options.time is not None or not class_follows_group(groups, labels)):
            notes.append(f"{both}; the scores are for later rows of the same groups (see --group).")
            group = groups = None
        elif options.time is None:
            notes.append(f"{both}; the scores are for new groups in the same period (see --time).")
            time = times = None
    if options.gap and times is None:
        raise InputError("--gap leaves rows out at a cut in time, but no time order is set. Give --time too.")
    for name in ids:
        if name not in asked and names.like_entity(name):
            by_name[name] = left_out(name, "id", "it names whom the row is about", "--category")
    if group and groups is not None:
        if asked.get(group) in ("category", "number"):
            by_name[group] = replace(by_name[group], column=replace(by_name[group].column, role="group"))
        else:
            why = "it sets the groups" if options.group else "it is an id that repeats, so it sets the groups"
            by_name[group] = left_out(group, "group", why, "--group none --category")
        notes.append(
            f"{quoted(group)} sets {len(np.unique(groups)):,} groups, each kept on one side of every split"
            f"{'' if options.group else ' (--group none turns this off)'}."
        )
    if time:
        item = by_name[time]
        unwanted = time in map(table.find, (*options.ignore, *options.id))
        if (item.column.kind == "date" and not unwanted) or asked.get(time) == "number":
            by_name[time] = replace(item, column=replace(item.column, role="time"))
        else:
            by_name[time] = left_out(time, "time", "it sets the time order", "--number")
    if times is not None:
        order = f"{quoted(time)} sets the time order" if time else "The order of the rows is the time order"
        chosen = "" if options.time else ", since the rows are sorted by it (--time none turns this off)"
        notes.append(f"{order}{chosen}. Every split tests on rows later than it trains on.")
    return Ties(list(by_name.values()), groups, times, notes)


def _repeating_ids(table: Table, typed: list[Typed], rows: Integers) -> dict[str, Integers]:
    """Each with its groups; the likeliest to be the unit of the data comes first."""
    found = {}
    for column in (item.column for item in typed):
        if column.role in ("id", "category") and (
            names.like_group(column.name) or column.why.startswith("--id")
        ):
            cells = table.frame[column.name]
            if cells.drop_nulls().hash().n_unique() == len(cells) - cells.null_count():
                continue
            groups = group_codes(cells)[rows]
            sizes = np.bincount(groups)
            entity = names.surely_entity(column.name)
            enough = np.count_nonzero(sizes) >= (FEWEST_ENTITIES if entity else FEWEST_GROUPS)
            # One value on a third of the rows is a placeholder or a kind, and would unbalance any split.
            if enough and 1 < sizes.max() <= len(rows) / 3:
                found[column.name] = groups

    def rank(name: str) -> tuple[bool, int]:
        count = len(np.unique(found[name]))
        return (False, count) if names.like_entity(name) else (True, -count)

    return {name: found[name] for name in sorted(found, key=rank)}


def _groups(
    table: Table, asked: str | None, ids: dict[str, Integers], rows: Integers
) -> tuple[str | None, Integers | None]:
    if asked is None and ids:
        return next(iter(ids.items()))
    if asked is None or asked == "none":
        return None, None
    cells = table.column(asked, "--group")
    groups = group_codes(cells)[rows]
    if (groups == groups[0]).all():
        raise InputError(
            f"--group {quoted(cells.name)} has one value, so its rows cannot be split. Leave it out."
        )
    return cells.name, groups


def _times(
    table: Table, option: str | None, by_name: dict[str, Typed], rows: Integers
) -> tuple[str | None, Floats | None]:
    if option == "@row":
        return None, rows.astype(np.float64)
    if option is None:
        for name, item in by_name.items():
            stamps = item.column.kind == "number" and names.like_stamp(name)
            if (
                (item.column.kind == "date" or stamps)
                and item.values is not None
                and not names.like_birth(name)
            ):
                dates = floats(item.values)[rows]
                if in_order(dates):
                    return name, filled_times(dates)
    if option is None or option == "none":
        return None, None
    name = table.column(option, "--time").name
    item = by_name[name]
    if item.values is None or item.column.kind == "category":
        raise InputError(
            f"--time {quoted(name)} must hold dates or numbers, and have no other role. "
            "Give --date-format for its dates, or --time @row if the rows are in order."
        )
    times = floats(item.values)[rows]
    if len(blank := rows[~np.isfinite(times)]):
        raise InputError(
            f"{table.where(blank[0])}: --time {quoted(name)} needs a date or a number in every row. "
            "Fill the cell, or give --time @row if the rows are in order."
        )
    if times.min() == times.max():
        raise InputError(
            f"--time {quoted(name)} has one value, so it gives no order. Give --time @row or none."
        )
    return name, times
