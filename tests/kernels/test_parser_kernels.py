"""The parser's kernels against plain Python and NumPy."""

from functools import cache
from itertools import pairwise

import numpy
import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from spacy_deepnl.models.places import parse_places

START, SHIFT, SWAP, LEFT, RIGHT = range(5)
RIGHT_MOVE = 2
UNITS, LABELS = 32, 2
OUTPUTS = LEFT + 2 * LABELS
PLACES = parse_places(
    ["stack0", "stack1", "buffer0", "buffer1", "stack0.left1", "stack0.right2"],
    ["buffer0.left1"],
    [["stack1", "stack0"]],
)
WORD_PLACES = len(PLACES["words"])

properties = settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def normal(*shape, seed=0):
    return numpy.random.default_rng([seed, *shape]).normal(size=shape).astype("float32")


def sigmoid(x):
    return 1 / (1 + numpy.exp(-x))


def standardised(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)


def recur(gates, x, bounds):
    y = x.astype("float64").reshape(len(x), 2, -1)
    gates = gates.astype("float64").reshape(len(x), 2, 3, -1)
    for start, stop in pairwise(bounds):
        for side, order in enumerate([range(start, stop), range(start, stop)[::-1]]):
            state = 0
            for t in order:
                forget, candidate, output = gates[t, side]
                state = sigmoid(forget) * state + sigmoid(-forget) * candidate
                y[t, side] += sigmoid(output) * state
    return y.reshape(x.shape)


def test_the_recurrence_and_its_gradient(simd, finite_differences):
    gates, x, d_y = normal(4, 96), normal(4, 32), normal(4, 32, seed=1)
    bounds = numpy.array([0, 3, 4], "int32")
    activated, y = gates.copy(), x.copy()
    states = simd.run_recurrence(activated, y, bounds)
    assert_allclose(y, recur(gates, x, bounds), atol=1e-3)
    expected = finite_differences(lambda: (recur(gates, x, bounds) * d_y).sum(), gates)
    found = simd.backprop_recurrence(d_y, activated, states, bounds)
    assert_allclose(found, expected, atol=1e-3)


def test_standardising_and_its_gradient(simd, finite_differences):
    x, d_y = 3 + 2 * normal(3, 32), normal(3, 32, seed=1)
    y, factors = simd.standardise(x)
    assert_allclose(y, standardised(x), atol=1e-5)
    expected = finite_differences(lambda: (standardised(x) * d_y).sum(), x)
    assert_allclose(simd.backprop_standardise(d_y, y, factors), expected, atol=1e-3)


def test_dropout(simd):
    x, noise = normal(16, 16), numpy.arange(256, dtype="uint8")
    expected = x.T * (noise.reshape(x.shape) >= 64) / 0.75
    assert_allclose(simd.drop_values(x.T, noise, 64), expected, rtol=1e-6)


def test_the_loss_of_classes(simd):
    scores, classes = normal(3, 21)[:, 2:], numpy.array([18, -1, 0], "int32")
    odds = numpy.exp(scores) / numpy.exp(scores).sum(1, keepdims=True)
    loss, gradient = simd.learn_classes(scores, classes)
    assert loss == pytest.approx(-numpy.log(odds[0, 18] * odds[2, 0]), rel=1e-5)
    expected = (odds - numpy.eye(19)[classes]) * (classes >= 0)[:, None]
    assert_allclose(gradient, expected, atol=1e-6)


def make_layers(simd, seed=0):
    size = simd.StateFeatures(**PLACES).table_size(LABELS)
    shapes = [(size, UNITS), (OUTPUTS, UNITS), (OUTPUTS,)]
    return [0.3 * normal(*shape, seed=seed) for shape in shapes]


def make_scorer(simd, layers):
    return simd.MoveScorer(simd.StateFeatures(**PLACES), *layers)


def scores_of(layers, products, rows, kept=1):
    table, weights, bias = layers
    sums = numpy.vstack([table, products.reshape(-1, UNITS)])[rows].sum(-2, "float64")
    return (sums.clip(min=0) * kept) @ weights.T + bias


class State:
    def __init__(self, size):
        self.stack, self.buffer = [0], list(range(1, size))
        self.heads, self.labels = list(range(size)), [-1] * size

    def outputs(self):
        moves = [RIGHT] * (len(self.stack) > 1) + [SHIFT, LEFT] * bool(self.buffer)
        moves += [SWAP] * (bool(self.buffer) and self.stack[-1] < self.buffer[0])
        return sorted(moves + [move + 2 for move in moves if move >= LEFT])

    def move(self, output):
        if output == SWAP:
            self.buffer.insert(1, self.stack.pop())
        elif output != SHIFT:
            word = self.stack.pop()
            self.labels[word], is_right = divmod(output - LEFT, 2)
            self.heads[word] = self.stack[-1] if is_right else self.buffer[0]
        if output == SHIFT or not self.stack:
            self.stack.append(self.buffer.pop(0))

    def rows(self, table_size):
        def child(head, side, n):
            found = [
                w for w, h in enumerate(self.heads) if h == head and side * (w - h) > 0
            ]
            return [*found[::-side], None, None][n]

        top, below = [*self.stack[::-1], None][:2]
        front, behind = [*self.buffer, None, None][:2]
        words = [top, below, front, behind, child(top, -1, 0), child(top, 1, 1)]
        left = child(front, -1, 0)
        ends = [1, 2, 3, 4, 5, 6, 8, 11, 16, 26]
        gap = 0 if below is None else 1 + sum(top - below >= end for end in ends)
        return [
            *(
                k if w is None else table_size + w * WORD_PLACES + k
                for k, w in enumerate(words)
            ),
            WORD_PLACES + 12 + (0 if left is None else self.labels[left] + 1),
            WORD_PLACES + gap,
        ]


def explore(simd, layers, heads, obedience):
    size = len(heads)
    trees = numpy.array([heads, numpy.arange(size) % LABELS, [-1] * size], "int32")
    products, bounds = (
        normal(size, WORD_PLACES * UNITS),
        numpy.array([0, size], "int32"),
    )
    scorer = make_scorer(simd, layers)
    return products, *simd.explore_moves(scorer, products, bounds, trees, obedience)


@st.composite
def any_heads(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 8)))))
    heads = {
        word: draw(st.sampled_from(order[: i or 1])) for i, word in enumerate(order)
    }
    return [heads[word] for word in sorted(heads)]


@st.composite
def projective_heads(draw):
    state = State(draw(st.integers(2, 7)))
    while outputs := [output for output in state.outputs() if output != SWAP]:
        state.move(draw(st.sampled_from(outputs)))
    return state.heads


@properties
@given(any_heads(), st.integers(0, 9))
def test_right_moves_build_any_tree(simd, heads, seed):
    layers = make_layers(simd, seed)
    products, all_rows, all_verdicts = explore(simd, layers, heads, obedience=1)
    state = State(len(heads))
    for rows, verdicts in zip(all_rows, all_verdicts, strict=True):
        assert rows.tolist() == state.rows(len(layers[0]))
        assert (numpy.flatnonzero(verdicts[1:]) + 1).tolist() == state.outputs()
        right = numpy.flatnonzero(verdicts == RIGHT_MOVE)
        state.move(right[scores_of(layers, products, rows)[right].argmax()])
    assert state.heads == heads
    assert all(h == w or state.labels[w] == w % LABELS for w, h in enumerate(heads))


@properties
@given(projective_heads(), st.integers(0, 9))
def test_after_mistakes_the_right_moves_lose_the_fewest_arcs(simd, heads, seed):
    @cache
    def arcs_after(stack, buffer, move):
        """The most gold arcs from here on, where any number of roots may remain."""
        gain = 0
        if move == SHIFT:
            stack, buffer = (*stack, buffer[0]), buffer[1:]
        else:
            gain = heads[stack[-1]] == (buffer[0] if move == LEFT else stack[-2])
            stack = stack[:-1]
        moves = [SHIFT] * bool(buffer) + [LEFT] * bool(buffer and stack)
        moves += [RIGHT] * (len(stack) > 1)
        if not moves:
            return gain + (heads[stack[0]] == stack[0])
        return gain + max(arcs_after(stack, buffer, move) for move in moves)

    layers = make_layers(simd, seed)
    products, all_rows, all_verdicts = explore(simd, layers, heads, obedience=0)
    state = State(len(heads))
    for rows, verdicts in zip(all_rows, all_verdicts, strict=True):
        outputs = [output for output in state.outputs() if output != SWAP]
        moves = {output: min(output, LEFT + (output - LEFT) % 2) for output in outputs}
        now = tuple(state.stack), tuple(state.buffer)
        worth = {output: arcs_after(*now, move) for output, move in moves.items()}
        right = numpy.flatnonzero(verdicts == RIGHT_MOVE)
        # The need for one root can cost an arc that the oracle counts as reachable.
        assert min(worth[output] for output in right) >= max(worth.values()) - 1
        assert max(worth[output] for output in right) == max(worth.values())
        state.move(outputs[scores_of(layers, products, rows)[outputs].argmax()])


def test_the_loss_of_moves_and_its_gradients(simd, finite_differences):
    layers = make_layers(simd)
    products, rows, verdicts = explore(simd, layers, [2, 3, 2, 2], obedience=0)
    verdicts[0, START], verdicts[0, 1:] = RIGHT_MOVE, 0
    noise = numpy.random.default_rng(0).integers(
        256, size=(len(rows), UNITS), dtype="B"
    )

    def loss():
        scores = scores_of(layers, products, rows, (noise >= 64) / 0.75)
        odds, said = numpy.exp(scores[1:, 1:]), verdicts[1:, 1:]
        moves = (odds * (said == RIGHT_MOVE)).sum(1) / (odds * (said > 0)).sum(1)
        starts = numpy.choose(
            verdicts[:, 0], [1, *sigmoid(numpy.outer([-1, 1], scores[:, 0]))]
        )
        return -numpy.log(moves).sum() - numpy.log(starts).sum()

    scorer = make_scorer(simd, layers)
    found, gradients = simd.learn_moves(scorer, products, rows, verdicts, noise, 64)
    assert found == pytest.approx(loss(), rel=1e-4)
    for gradient, array in zip(gradients, [products, *layers], strict=True):
        assert_allclose(gradient, finite_differences(loss, array, 1e-3), atol=5e-3)


def test_prediction_agrees_with_the_float_network(simd):
    lengths = [1, 37, 150, 5]
    vocab = spacy.blank("en").vocab
    words = simd.Words([spacy.tokens.Doc(vocab, ["a"] * n) for n in lengths])
    x, layers = normal(sum(lengths), 32), make_layers(simd)
    layers[2][SWAP] -= 2
    gates, products, tags = (
        [0.2 * normal(n, 32), normal(n)] for n in (96, WORD_PLACES * UNITS, 5)
    )
    recurrence = simd.RecurrentKernel(32, [gates, gates])
    kernel = simd.ParserKernel(recurrence, make_scorer(simd, layers), products, tags)
    trees = kernel.parse(words, x.copy(), numpy.zeros(len(x), "uint8"), 1)

    def linear(layer):
        return standardised(x) @ layer[0].T + layer[1]

    for _ in range(2):
        x = recur(linear(gates), x, words.bounds)
    assert (trees[:, 2] == linear(tags).argmax(1)).all()
    for start, size in zip(words.bounds, lengths, strict=False):
        state, own = State(size), linear(products)[start : start + size]
        while outputs := state.outputs():
            scores = scores_of(layers, own, state.rows(len(layers[0])))
            state.move(outputs[scores[outputs].argmax()])
        assert (trees[start : start + size, 0] - start).tolist() == state.heads
        assert trees[start : start + size, 1].tolist() == state.labels
