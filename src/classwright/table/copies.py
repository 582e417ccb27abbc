"""Rows with the same inputs: their fingerprints, and whether chance explains them."""

from dataclasses import replace

import numpy as np

from classwright.arrays import Flags, Floats, Integers
from classwright.table.examples import Examples

_CHUNK_CELLS = 1 << 15
_SAMPLE_ROWS = 20_000
_RARITIES = 5 * 0.1 ** np.arange(10)  # bounds on the number of copies of a row that chance would make


def fingerprints(values: Floats) -> Integers:
    """A uint64 for each row, the same in every version and on every machine. Saved models rely on that."""
    salts = _mix(np.arange(1, values.shape[1] + 1, dtype=np.uint64))
    prints = np.empty(len(values), np.uint64)
    step = max(1, _CHUNK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), step):
        chunk = np.add(values[start : start + step], 0.0, dtype=np.float64)  # a copy, in which -0 is 0
        bits = chunk.view(np.uint64)
        np.putmask(bits, np.isnan(chunk), np.uint64(0x7FF8000000000000))
        bits ^= salts
        prints[start : start + step] = np.einsum("ij->i", _mix(bits))
    return prints


def _mix(bits: Integers) -> Integers:
    """The finaliser of SplitMix64, in place."""
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def first_copies(values: Floats) -> Integers:
    """For each row, the first row with the same values; that may be the row itself."""
    prints = fingerprints(values)
    ordered = np.sort(prints)
    if (ordered[1:] != ordered[:-1]).all():
        return np.arange(len(values))
    _, first, inverse = np.unique(prints, return_index=True, return_inverse=True)
    return first[inverse]


def beyond_chance(values: Floats, first: Integers) -> Flags:
    """Which rows have copies that chance does not explain. `first` comes from `first_copies`.

    Chance means columns drawn independently. Among the rows that it would seldom repeat, the pairs of copies
    are counted against the number that it would make.
    """
    rows = len(values)
    sizes = np.bincount(first, minlength=rows)
    repeated = np.flatnonzero((sizes > 1) & (sizes <= max(10, rows // 10)))
    kinds = np.count_nonzero(sizes)
    unexplained = np.zeros(rows, bool)
    # Related columns can make a few kinds of row fill the table, and future rows will be of those kinds too.
    if len(repeated) == 0 or kinds < min(50, rows / 10):
        return unexplained
    sample = np.random.default_rng(0).choice(rows, min(rows, _SAMPLE_ROWS), replace=False)
    of_sample, of_repeated = np.split(_copies_by_chance(values, sample, repeated), [len(sample)])
    pairs = sizes[repeated] * (sizes[repeated] - 1) / 2
    for rarity in _RARITIES:
        expected = of_sample[of_sample < rarity].sum() / 2 * rows / len(sample)
        if pairs[of_repeated < rarity].sum() > 1.5 * expected + 4 * np.sqrt(expected):
            unexplained[repeated[of_repeated < rarity]] = True
            break
    tied: Flags = unexplained[first]
    return tied


def _copies_by_chance(values: Floats, sample: Integers, others: Integers) -> Floats:
    """The number of copies to expect of each row of the sample, then of the others."""
    rows = np.concatenate([sample, others])
    copies = np.full(len(rows), float(len(values)))
    for column in values.T:
        live = np.flatnonzero(copies > _RARITIES[-1] / 10)
        if len(live) == 0:
            break
        seen, counts = np.unique(column[sample], return_counts=True)
        cells = column[rows[live]]
        at = np.searchsorted(seen, cells).clip(max=len(seen) - 1)
        copies[live] *= np.where((seen[at] == cells) | np.isnan(cells), counts[at], 1) / len(sample)
    return copies


def tie_copies(examples: Examples) -> Examples:
    """Make the copies of a row one group, joined with their groups, where chance does not explain them."""
    first = first_copies(examples.values)
    tied = beyond_chance(examples.values, first)
    if not tied.any():
        return examples
    if examples.groups is None:
        return replace(examples, groups=np.where(tied, first, np.arange(len(examples))))

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, groups = np.unique(examples.groups, return_inverse=True)
    links = coo_array((np.ones(tied.sum()), (groups[tied], groups[first[tied]])), shape=(len(names),) * 2)
    joined = connected_components(links, directed=False)[1][groups]
    # Rows that link most groups to each other are common ones, and tying them would leave nothing to split.
    return examples if np.bincount(joined).max() > len(joined) / 2 else replace(examples, groups=joined)
