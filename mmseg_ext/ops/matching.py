"""One-to-one matching of predicted and labelled pixels: as many pairs as possible, then the least distance.

This is a maximum-weight matching in which a pair weighs a large bonus less round(100 x distance). Every pixel has a
price, never negative and zero while it is single; two neighbours' prices add up to at least their pair's weight, and
to exactly that if they are matched. Such prices prove the matching optimal. When one pixel comes or goes, one
shortest-path search restores them, so each threshold costs only as much as it differs from the one before.
"""

import heapq

import numpy as np

from ..errors import InputError
from .compiled import kernel

SINGLE = -1
ABSENT = 1 << 60  # a price at which no search reaches a pixel

# The limits of work for one label. The first three are checked before any search.
MAX_LOOKUPS = 1_000_000_000  # label pixels x places within the radius
MAX_PAIRS = 30_000_000  # of a label pixel and a predicted pixel within the radius, at 16 bytes each
MAX_PAIRS_TIMES_RADIUS = 400_000_000  # searches grow with both
MAX_VISITS = 2_000_000_000  # of pairs, by the searches


def match_levels(points: np.ndarray, shown: np.ndarray, label: np.ndarray, radius: float) -> np.ndarray:
    """Match a label, bool (H, W), with each of T predictions, pairing pixels at most `radius` apart.

    `points` (P, 2) and `shown` (T, P) are the predictions as `thin_levels` gives them. Returns int32 (T, L): for each
    of the label's pixels, in reading order, the index of its point or SINGLE. Equal optima are settled repeatably.
    """
    reach = np.minimum(int(radius), np.subtract(label.shape, 1))
    area = min(float(np.prod(2.0 * reach + 1)), np.pi * radius**2)
    _limit(area * int(np.count_nonzero(label)), MAX_LOOKUPS, "lookups", radius)
    rows, columns = np.indices(2 * reach + 1).reshape(2, -1) - reach[:, None]
    distances = np.hypot(rows, columns)
    near = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= radius)]
    point_at = np.full(label.shape + 2 * reach, SINGLE, np.int32)
    point_at[tuple((points + reach).T)] = np.arange(len(points))
    steps = rows[near] * point_at.shape[1] + columns[near]
    costs = np.rint(100 * distances[near]).astype(np.int32)
    neighbourhoods = point_at.reshape(-1), len(points), np.flatnonzero(np.pad(label, reach[:, None])), steps
    max_pairs = min(MAX_PAIRS, int(MAX_PAIRS_TIMES_RADIUS / max(radius, 1)))
    starts = _count_links(*neighbourhoods, max_pairs)
    _limit(starts[-1] // 2, max_pairs, "pairs of near pixels", radius)
    links = _link(*neighbourhoods, costs, starts)
    partners, visits = _match(np.ascontiguousarray(shown), starts, links, costs[-1], MAX_VISITS)
    _limit(visits, MAX_VISITS, "steps of search", radius)
    return partners


def _limit(work: float, limit: int, unit: str, radius: float) -> None:
    if work > limit:
        raise InputError(
            f"Matching edges up to {radius:.0f} pixels apart takes more than the limit of {limit:,} {unit}: "
            "lower the tolerance, or score smaller maps."
        )


@kernel
def _count_links(point_at: np.ndarray, points: int, labelled: np.ndarray, steps: np.ndarray, limit: int) -> np.ndarray:
    """Where each vertex's links start, given up once there are more pairs than `limit`. Points precede labels."""
    starts, pairs = np.zeros(points + len(labelled) + 1, np.int64), 0
    for index, pixel in enumerate(labelled):
        for step in steps:
            if point_at[pixel + step] != SINGLE:
                starts[point_at[pixel + step] + 1] += 1
                starts[points + index + 1] += 1
        pairs += starts[points + index + 1]
        if pairs > limit:
            break
    return np.cumsum(starts)


@kernel
def _link(
    point_at: np.ndarray, points: int, labelled: np.ndarray, steps: np.ndarray, costs: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Vertex v's (neighbour, cost) rows are links[starts[v]:starts[v + 1]], nearest first."""
    links, ends = np.empty((starts[-1], 2), np.int32), starts.copy()
    for rank, step in enumerate(steps):
        for index, pixel in enumerate(labelled):
            point, vertex = point_at[pixel + step], points + index
            if point != SINGLE:
                links[ends[point], 0], links[ends[point], 1] = vertex, costs[rank]
                links[ends[vertex], 0], links[ends[vertex], 1] = point, costs[rank]
                ends[point] += 1
                ends[vertex] += 1
    return links


@kernel
def _match(
    shown: np.ndarray, starts: np.ndarray, links: np.ndarray, max_cost: int, max_visits: int
) -> tuple[np.ndarray, int]:
    """The partners at each level, and how many links were visited. Past `max_visits`, it gives up."""
    points, vertices = shown.shape[1], len(starts) - 1
    bonus = (vertices - points) * max_cost + 1  # one more pair outweighs any distances
    price, mate = np.zeros(vertices, np.int64), np.full(vertices, SINGLE, np.int32)
    price[:points] = ABSENT
    distance, parent = np.full(vertices, ABSENT, np.int64), np.empty(vertices, np.int32)
    reached = np.empty(vertices, np.int32)
    heap = [(0, np.int64(0))]  # an entry that tells Numba the type
    heap.clear()

    def settle(root: int) -> int:
        """Lower the price of a single pixel until it is matched or costs nothing. Returns the links visited."""
        # The search ends at a single pixel of the other side, or at one of this side whose price falls to zero.
        limit, end, end_is_single = price[root], root, False
        vertex, travelled, count, visited = root, 0, 0, 0
        while True:
            base = travelled + price[vertex] - bonus
            for link in range(starts[vertex], starts[vertex + 1]):
                other, cost = links[link, 0], links[link, 1]
                if base + cost >= limit:
                    break
                visited += 1
                length = base + cost + price[other]
                if length < min(limit, distance[other]):
                    if distance[other] == ABSENT:
                        reached[count] = other
                        count += 1
                    distance[other], parent[other] = length, vertex
                    if mate[other] == SINGLE:
                        limit, end, end_is_single = length, other, True
                    else:
                        heapq.heappush(heap, (length, np.int64(other)))
                        if length + price[mate[other]] < limit:
                            limit, end, end_is_single = length + price[mate[other]], mate[other], False
            travelled = limit
            while heap and heap[0][0] < limit:
                length, nearest = heapq.heappop(heap)
                if length == distance[nearest]:
                    vertex, travelled = mate[nearest], length
                    break
            if travelled == limit:
                break
        heap.clear()
        price[root] -= limit
        for other in reached[:count]:
            if distance[other] < limit:
                price[other] += limit - distance[other]
                price[mate[other]] -= limit - distance[other]
            distance[other] = ABSENT
        other = end
        if not end_is_single:
            other, mate[end] = mate[end], SINGLE
        while other != SINGLE:
            vertex = parent[other]
            mate[other], mate[vertex], other = vertex, other, mate[vertex]
        return visited

    linked = np.flatnonzero(starts[1 : points + 1] > starts[:points])
    roots = np.concatenate((linked, np.arange(points, vertices)))
    partners = np.empty((len(shown), vertices - points), np.int32)
    visits = 0
    for level in range(len(shown)):
        for point in linked:
            if not shown[level, point] and price[point] != ABSENT:
                if mate[point] != SINGLE:
                    mate[mate[point]] = SINGLE
                mate[point], price[point] = SINGLE, ABSENT
            elif shown[level, point] and price[point] == ABSENT:
                price[point] = 0
                for link in range(starts[point], starts[point + 1]):
                    price[point] = max(price[point], bonus - links[link, 1] - price[links[link, 0]])
        # Settling after all the changes lets a point that has only moved a little take over its old partner.
        for root in roots:
            if mate[root] == SINGLE and 0 < price[root] < ABSENT:
                visits += settle(root)
                if visits > max_visits:
                    return partners, visits
        partners[level] = mate[points:]
    return partners, visits
