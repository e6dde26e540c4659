"""Yes/no columns that are the dummies of one nominal column. As separate nodes they would all cause each other."""

import re

import numpy as np

from causallearn_kernels.data.table import Table

# Independent flags fail to overlap in m expected rows with a chance of exp(-m). A group needs this m, and more where
# many pairs of flags have the chance.
GROUP_OVERLAP = 8
# A further flag joins a group by its name, or with this m.
MEMBER_OVERLAP = 3
BLOCK_ROWS = 20_000


def dummy_groups(table: Table) -> list[list[int]]:
    """Groups of 0/1 columns of which never two are 1, although chance would make them."""
    flags = [k for k, levels in enumerate(table.levels) if levels == (0, 1)]
    if len(flags) < 2:
        return []
    both, one_seen, both_seen = np.zeros((3, len(flags), len(flags)))
    for start in range(0, table.rows, BLOCK_ROWS):
        block = table.values[start : start + BLOCK_ROWS, flags]
        on, seen = (block == 1).astype(np.float32), (block >= 0).astype(np.float32)
        both, one_seen, both_seen = both + on.T @ on, one_seen + on.T @ seen, both_seen + seen.T @ seen
    expected = one_seen * one_seen.T / np.maximum(both_seen, 1)

    groups, names = [], [table.names[k] for k in flags]
    waiting = np.argsort(-both.diagonal(), kind="stable").tolist()
    while waiting:
        group = [waiting.pop(0)]
        for flag in [flag for flag in waiting if not both[flag, group[0]]]:
            is_named_alike = share_a_prefix([names[k] for k in (*group, flag)])
            if not both[flag, group].any() and (is_named_alike or expected[flag, group].sum() >= MEMBER_OVERLAP):
                group.append(flag)
        if np.triu(expected[np.ix_(group, group)], 1).sum() >= GROUP_OVERLAP + 2 * np.log(len(flags) / 2):
            groups.append(sorted(flags[k] for k in group))
            waiting = [flag for flag in waiting if flag not in group]
    return groups


def share_a_prefix(names: list[str]) -> bool:
    """Whether the names start like region_north and region_south."""
    prefix = re.match(r".+?[_.=:\[]", names[0])
    return prefix is not None and all(name.startswith(prefix[0]) for name in names)
