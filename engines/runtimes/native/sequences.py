"""The kernels other than convolutions. A sequence has one row for each time step."""

from engines.runtimes.native import functions
from engines.runtimes.native.builder import Builder, Float, Int, Matrix, Value
from engines.runtimes.native.formats import FLOAT, FP32, INTEGER, LANES, Format
from engines.runtimes.native.products import packed_tile, tile, to_levels

HEAD_SIZE = 64
MAX_ATTENDED = 512
LSTM_SIZE = 256
LSTM_GATES = 4


def gather(
    b: Builder,
    task: Value,
    rows_per_task: Int,
    y: Matrix,
    rows: Int,
    columns: Int,
    x: Matrix,
    indices: Matrix,
) -> None:
    for row in b.share(task, rows_per_task, rows):
        source = x.at(indices.load(0, row * 2, INTEGER))
        for column in b.range(0, columns, LANES):
            y[row, column] = source[0, column]


def exchange_history(
    b: Builder, task: Value, x: Matrix, words: Int, history: Matrix, history_words: Int
) -> None:
    for word in b.range(0, history_words, LANES):
        x[0, word] = history[0, word]
    for word in b.range(0, history_words, LANES):
        history[0, word] = x[0, words - history_words + word]


def moments(
    b: Builder, task: Value, y: Matrix, x: Matrix, rows: Int, slope: Float, epsilon: Float
) -> None:
    """Compute each channel's mean and deviation after a leaky ReLU. A task is one vector."""
    column, share = task * LANES, 1 / rows.to_float()

    def mean_of_power(centre: Value, *, squared: bool) -> Value:
        total = b.variable(b.zeros())
        # Summing in blocks keeps a long sum precise.
        for block in b.range(0, (rows + 255) // 256):
            part = b.variable(b.zeros())
            for row in b.share(block, 256, rows):
                offset = functions.leaky(x[row, column], slope) - centre
                part.value = (offset * offset if squared else offset) + part.value
            total.value = total.value + part.value
        return total.value * share

    mean = mean_of_power(b.zeros(), squared=False)
    y[0, column] = mean
    y[1, column] = (mean_of_power(mean, squared=True) + epsilon).intrinsic("sqrt")


def fold_norm(
    b: Builder, task: Value, norm: Matrix, channels: Int, measured: Matrix, wanted: Matrix
) -> None:
    """Compute the scale and shift that map a `measured` mean and deviation to the `wanted` ones."""
    for column in b.range(0, channels, LANES):
        scale = wanted[0, column] / measured[1, column]
        norm[0, column] = scale
        norm[1, column] = wanted[1, column] - scale * measured[0, column]


def layer_norm(
    b: Builder,
    task: Value,
    rows_per_task: Int,
    y: Matrix,
    rows: Int,
    channels: Int,
    x: Matrix,
    gain_and_bias: Matrix,
    epsilon: Float,
    slope: Float,
) -> None:
    """Apply a layer norm, and then a leaky ReLU."""
    share = 1 / channels.to_float()
    for row in b.share(task, rows_per_task, rows):
        total, squares = b.variable(b.zeros()), b.variable(b.zeros())
        for column in b.range(0, channels, LANES):
            total.value = total.value + x[row, column]
        mean = total.value.sum_of_lanes() * share
        for column in b.range(0, channels, LANES):
            offset = x[row, column] - mean
            squares.value = offset * offset + squares.value
        scale = 1 / (squares.value.sum_of_lanes() * share + epsilon).intrinsic("sqrt")
        for column in b.range(0, channels, LANES):
            normal = (x[row, column] - mean) * scale
            scaled = normal * gain_and_bias[0, column] + gain_and_bias[1, column]
            y[row, column] = functions.leaky(scaled, slope)


def double(
    b: Builder,
    task: Value,
    rows_per_task: Int,
    y: Matrix,
    x: Matrix,
    rows: Int,
    channels: Int,
    norm: Matrix,
    slope: Float,
    taps_and_bias: Matrix,
) -> None:
    """Apply a norm, a leaky ReLU, and a depthwise transposed convolution with stride two."""
    for row in b.share(task, rows_per_task, rows):
        for column in b.range(0, channels, LANES):
            this, following = (
                functions.leaky(x[each, column] * norm[0, column] + norm[1, column], slope)
                for each in (row, (row + 1).min(rows - 1))
            )
            following = (row + 1 < rows).select(following, 0)
            early, middle, late, bias = (taps_and_bias[i, column] for i in range(4))
            y[row * 2, column] = this * middle + bias
            y[row * 2 + 1, column] = this * late + following * early + bias


def attention(b: Builder, task: Value, y: Matrix, x: Matrix, rows: Int, width: Int) -> None:
    """Compute one attention head per task. `x` holds the queries, then keys, then values."""
    queries, keys, values = (x.at(0, width * i + task * HEAD_SIZE) for i in range(3))
    tile_rows, vectors = b.instructions.tile_rows, b.instructions.tile_vectors
    panel, zeros = vectors * LANES, [b.zeros()] * vectors
    # Rows have one spare vector, so that they fall in different sets of the CPU's cache.
    transposed = b.scratch(HEAD_SIZE, MAX_ATTENDED + LANES)
    scores = b.scratch(tile_rows, MAX_ATTENDED + LANES)
    for key in b.range(0, (rows + (panel - 1)) // panel * panel):
        for channel in b.range(0, HEAD_SIZE):
            transposed[channel, key] = (
                keys.load(key.min(rows - 1), channel, FLOAT) * HEAD_SIZE**-0.5
            )

    for first in b.range(0, rows, tile_rows):
        # A tile that runs past the end repeats the last row.
        targets = [(first + i).min(rows - 1) for i in range(tile_rows)]
        for key in b.range(0, rows, panel):
            filters = [transposed.at(0, key + v * LANES) for v in range(vectors)]
            sums = tile(b, FP32, [queries.at(row) for row in targets], filters, HEAD_SIZE, zeros)
            for i, totals in enumerate(sums):
                for v, total in enumerate(totals):
                    scores[i, key + v * LANES] = total
        for row in b.range(0, tile_rows):
            _softmax(b, scores.at(row), rows)
        for column in b.range(0, HEAD_SIZE, panel):
            filters = [values.at(0, column + v * LANES) for v in range(vectors)]
            sums = tile(b, FP32, [scores.at(i) for i in range(tile_rows)], filters, rows, zeros)
            for row, totals in zip(targets, sums, strict=True):
                for v, total in enumerate(totals):
                    y[row, task * HEAD_SIZE + column + v * LANES] = total


def _softmax(b: Builder, row: Matrix, length: Value) -> None:
    row[0, length] = b.zeros() - 1e30
    peak, total = b.variable(row[0, 0]), b.variable(b.zeros())
    for column in b.range(0, length, LANES):
        peak.value = row[0, column].max(peak.value)
    top = peak.value.max_of_lanes()
    for column in b.range(0, length, LANES):
        row[0, column] = weight = functions.exp(row[0, column] - top)
        total.value = total.value + weight
    share = 1 / total.value.sum_of_lanes()
    for column in b.range(0, length, LANES):
        row[0, column] = row[0, column] * share


def lstm(
    b: Builder,
    form: Format,
    task: Value,
    y: Matrix,
    rows: Int,
    projected: Matrix,
    indices: Matrix,
    weights: Matrix,
    scales: Matrix,
) -> None:
    """Run one LSTM direction per task. Step i reads its projected input from row `indices[i]`.

    In 16 bits, a direction's recurrent weights stay in one core's second-level cache.
    """
    depth, groups = LSTM_SIZE // form.per_word, LSTM_SIZE // LANES
    states, cells = b.scratch(2, depth), b.scratch(1, LSTM_SIZE)
    for column in b.range(0, depth, LANES):
        states[0, column] = b.zeros()
    for column in b.range(0, LSTM_SIZE, LANES):
        cells[0, column] = b.zeros()

    for step in b.range(0, rows):
        row = (task > 0).select(rows - 1 - step, step)
        inputs = projected.at(indices.load(0, row * 2, INTEGER))
        for turn in b.range(0, groups):
            # The order alternates, so that a step begins with the weights still in the cache.
            group = (step % 2 > 0).select(groups - 1 - turn, turn)
            vectors = [(task * groups + group) * LSTM_GATES + gate for gate in range(LSTM_GATES)]
            filters = [weights.at(vector, stride=LANES) for vector in vectors]
            (sums,) = packed_tile(b, form, [states.at(step % 2)], filters, depth)
            in_gate, out_gate, forget, candidate = (
                total * (scales[0, vector * LANES] * (1 / (form.top or 1)))
                + inputs[0, vector * LANES]
                for total, vector in zip(sums, vectors, strict=True)
            )
            cell = functions.sigmoid(forget) * cells[0, group * LANES]
            cell += functions.sigmoid(in_gate) * functions.tanh(candidate)
            state = functions.sigmoid(out_gate) * functions.tanh(cell)
            cells[0, group * LANES] = cell
            y[row, task * LSTM_SIZE + group * LANES] = state
            levels = state if form is FP32 else to_levels(form, state * form.top)
            states[(step + 1) % 2, group * (LANES // form.per_word)] = levels
