// The reader of codes in int8: residual BiLSTM layers and a head. compiled.py packs its weights.
// A few sentences of like length go through all layers together, so that their data stays cached.
#ifdef __AVX2__

#include "byte_products.h"

#define ZERO 128          // A byte is a number from -1 to 1, in STEPS around this.
#define STEPS 127
#define GATE_STEPS 512.0f // Projections are kept as int16, in these steps.
#define GATES 4           // input, forget, cell, output; each has `hidden` numbers
#define MOST_CREDIT 7

typedef struct {
  int64_t code, hidden, layers, head, tags, padded_tags, cache_bits;
} Shape;

typedef struct {
  Shape shape;
  Dense first;          // The others follow it in the same arrays.
  const float *output;  // [head + 1, padded_tags]; the last row is the bias

  // Projections of frequent codes by the first layer. A code has one place, which it can take
  // from another once clashes have used up the credit that the other's hits earned.
  uint8_t *cached_codes, *credits;
  int16_t *cached_projections;

  // For the sentences in hand, whose tokens are numbered from 0.
  int64_t sentences, tokens, starts[ROWS], lengths[ROWS];
  const int16_t **projection_of;
  const uint8_t **input_of;
  int16_t *projections, *sums;
  uint8_t *states, *means;
  float *products, *cells;
} Reader;

static Dense after(Dense last, int64_t inputs, int64_t outputs) {
  const int8_t *weights = last.weights + last.inputs * last.outputs;
  return (Dense){weights, last.scales + last.outputs, last.biases + last.outputs, inputs, outputs};
}

static int64_t place_of(const Reader *reader, const uint8_t *code) {
  uint64_t leading;
  memcpy(&leading, code, sizeof leading);
  return leading * 0x9E3779B97F4A7C15 >> (64 - reader->shape.cache_bits);
}

static int is_cached(const Reader *reader, int64_t place, const uint8_t *code) {
  int64_t size = reader->shape.code;
  return reader->credits[place] && !memcmp(reader->cached_codes + place * size, code, size);
}

static void recall_projections(Reader *reader) {
  for (int64_t token = 0; token < reader->tokens; token++) {
    int64_t size = reader->shape.code;
    prefetch(reader->cached_codes + place_of(reader, reader->input_of[token]) * size, size);
  }
  for (int64_t token = 0; token < reader->tokens; token++) {
    int64_t place = place_of(reader, reader->input_of[token]);
    if (is_cached(reader, place, reader->input_of[token]))
      reader->projection_of[token] = reader->cached_projections + place * reader->first.outputs;
  }
}

// Only once the layer is done, as it reads the cache.
static void keep_projections(Reader *reader) {
  int64_t size = reader->shape.code, width = reader->first.outputs;
  for (int64_t token = 0; token < reader->tokens; token++) {
    const uint8_t *code = reader->input_of[token];
    int64_t place = place_of(reader, code);
    uint8_t *credit = reader->credits + place;
    if (is_cached(reader, place, code)) {
      *credit = MIN(*credit + 1, MOST_CREDIT);
    } else if (*credit > 1) {
      --*credit;
    } else if (reader->projection_of[token] == reader->projections + token * width) {
      *credit = 2;
      memcpy(reader->cached_codes + place * size, code, size);
      memcpy(reader->cached_projections + place * width, reader->projection_of[token], 2 * width);
    }
  }
}

// Of the tokens that have none yet.
static void project(Reader *reader, const Dense *dense) {
  for (int64_t token = 0; token < reader->tokens;) {
    const uint8_t *rows[ROWS];
    int16_t *targets[ROWS];
    int64_t count = 0;
    for (; token < reader->tokens && count < ROWS; token++) {
      if (reader->projection_of[token]) continue;
      reader->projection_of[token] = targets[count] = reader->projections + token * dense->outputs;
      rows[count++] = reader->input_of[token];
    }
    if (count) multiply(dense, rows, count, reader->products);
    for (int64_t row = 0; row < count; row++) {
      for (int64_t at = 0; at < dense->outputs; at += LANES) {
        Floats steps = AT(Floats, reader->products + row * dense->outputs + at) * GATE_STEPS;
        steps = MAX(steps, -32767.0f);
        AT(Shorts, targets[row] + at) = AS(Shorts, AS(Ints, MIN(steps, 32767.0f)));
      }
    }
  }
}

// A Padé fraction, right to 0.0014. It is left undivided, so that two can share one division.
typedef struct {
  Floats above, below;
} Fraction;

INLINE Fraction tanh_of(Floats x) {
  x = MAX(x, -3.6467f);
  x = MIN(x, 3.6467f);
  Floats square = x * x;
  return (Fraction){x * ((square + 105) * square + 945), (square * 15 + 420) * square + 945};
}

// The weights of these gates are halved already.
INLINE Fraction sigmoid_of(Floats half) {
  Fraction tanh = tanh_of(half);
  return (Fraction){tanh.above + tanh.below, tanh.below + tanh.below};
}

INLINE void step_cells(const float *products, const int16_t *projection, int64_t hidden,
                       float *restrict cells, uint8_t *restrict state) {
#define GATE(number)                                 \
  (AT(Floats, products + (number) * hidden + unit) + \
   AS(Floats, AT(Shorts, projection + (number) * hidden + unit)) * (1 / GATE_STEPS))
  // Two short loops keep more units in flight than a long one.
  for (int64_t unit = 0; unit < hidden; unit += LANES) {
    Fraction input = sigmoid_of(GATE(0)), forget = sigmoid_of(GATE(1)), news = tanh_of(GATE(2));
    Floats below = input.below * news.below;
    Floats kept = AT(Floats, cells + unit) * forget.above * below;
    AT(Floats, cells + unit) =
        (kept + input.above * news.above * forget.below) / (below * forget.below);
  }
  for (int64_t unit = 0; unit < hidden; unit += LANES) {
    Fraction output = sigmoid_of(GATE(3)), cell = tanh_of(AT(Floats, cells + unit));
    Floats number = output.above * cell.above / (output.below * cell.below);
    AT(Bytes, state + unit) = AS(Bytes, AS(Ints, number * STEPS + (ZERO + 0.5f)));
  }
}

static void run_direction(Reader *reader, const Dense *recurrent, int is_back) {
  int64_t hidden = reader->shape.hidden, gates = GATES * hidden, active = reader->sentences;
  int64_t stride = is_back ? -1 : 1;
  const uint8_t *before[ROWS];
  memset(reader->cells, 0, ROWS * hidden * sizeof(float));
  memset(reader->products, 0, ROWS * gates * sizeof(float));
  for (int64_t step = 0; step < reader->lengths[0]; step++) {
    while (reader->lengths[active - 1] <= step) active--;
    if (step) multiply(recurrent, before, active, reader->products);
    for (int64_t row = 0; row < active; row++) {
      int64_t token = reader->starts[row] + is_back * (reader->lengths[row] - 1) + stride * step;
      if (step + 1 < reader->lengths[row])
        prefetch(reader->projection_of[token + stride] + is_back * gates, 2 * gates);
      uint8_t *state = reader->states + (2 * token + is_back) * hidden;
      step_cells(reader->products + row * gates, reader->projection_of[token] + is_back * gates,
                 hidden, reader->cells + row * hidden, state);
      before[row] = state;
    }
  }
}

// What follows a layer reads the sum of all states so far. As their mean, it fits a byte.
static void pass_on(Reader *reader, int64_t depth) {
  int64_t width = 2 * reader->shape.hidden;
  const uint8_t *inputs = reader->states;
  if (reader->shape.layers > 1) {
    for (int64_t at = 0; at < reader->tokens * width; at += LANES) {
      Shorts sums = AS(Shorts, AT(Bytes, reader->states + at));
      if (depth) sums += AT(Shorts, reader->sums + at);
      AT(Shorts, reader->sums + at) = sums;
      Floats means = AS(Floats, sums) * (1.0f / (depth + 1));
      AT(Bytes, reader->means + at) = AS(Bytes, AS(Ints, means + 0.5f));
    }
    inputs = reader->means;
  }
  for (int64_t token = 0; token < reader->tokens; token++)
    reader->input_of[token] = inputs + token * width;
}

static void emit(Reader *reader, const Dense *inner, int64_t row, float *emissions) {
  int64_t head = reader->shape.head, tags = reader->shape.tags, padded = reader->shape.padded_tags;
  for (int64_t first = 0; first < reader->lengths[row]; first += ROWS) {
    int64_t count = MIN(ROWS, reader->lengths[row] - first);
    multiply(inner, reader->input_of + reader->starts[row] + first, count, reader->products);
    for (int64_t at = 0; at < ROWS * head; at += LANES) {
      Floats units = AT(Floats, reader->products + at);
      AT(Floats, reader->products + at) = MAX(units, 0.0f);
    }
    for (int64_t tag = 0; tag < tags; tag += LANES) {
      Floats scores[ROWS];
      for (int own = 0; own < ROWS; own++)
        scores[own] = AT(Floats, reader->output + head * padded + tag);
      for (int64_t unit = 0; unit < head; unit++) {
        Floats weights = AT(Floats, reader->output + unit * padded + tag);
        for (int own = 0; own < ROWS; own++)
          scores[own] += reader->products[own * head + unit] * weights;
      }
      Floats done[ROWS];  // Copying from `scores` itself would keep it out of the registers.
      for (int own = 0; own < ROWS; own++) done[own] = scores[own];
      for (int64_t own = 0; own < count; own++)
        memcpy(emissions + (first + own) * tags + tag, done + own, MIN(LANES, tags - tag) * 4);
    }
  }
}

// Returns the head's first matrix, which follows the layers'.
static Dense run_layers(Reader *reader) {
  int64_t hidden = reader->shape.hidden;
  Dense input = reader->first, back = input;
  for (int64_t depth = 0; depth < reader->shape.layers; depth++) {
    if (depth) input = after(back, 2 * hidden, 2 * GATES * hidden);
    Dense ahead = after(input, hidden, GATES * hidden);
    back = after(ahead, hidden, GATES * hidden);
    memset(reader->projection_of, 0, reader->tokens * sizeof(void *));
    if (!depth) recall_projections(reader);
    project(reader, &input);
    run_direction(reader, &ahead, 0);
    run_direction(reader, &back, 1);
    if (!depth) keep_projections(reader);
    pass_on(reader, depth);
  }
  return after(back, 2 * hidden, reader->shape.head);
}

static void *carved(char **free_at, int64_t bytes) {
  char *start = *free_at + -(uintptr_t)*free_at % CACHE_LINE;
  *free_at = start + bytes;
  return start;
}

// `firsts` and `lengths` place the sentences among `codes`, the longest first.
KERNEL read_sentences(const Shape *shape, const int8_t *weights, const float *scales,
                      const float *biases, const float *output, uint8_t *cached_codes,
                      uint8_t *credits, int16_t *cached_projections, const uint8_t *codes,
                      const int64_t *firsts, const int64_t *lengths, int64_t sentences,
                      float *emissions) {
  int64_t hidden = shape->hidden, gates = 2 * GATES * hidden, most = ROWS * lengths[0];
  Reader reader = {*shape, {weights, scales, biases, shape->code, gates}, output, cached_codes,
                   credits, cached_projections};
  int64_t products = ROWS * MAX(gates, shape->head) * 4, cells = ROWS * hidden * 4;
  char *memory = malloc(most * (16 + 2 * gates + 8 * hidden) + products + cells + 8 * CACHE_LINE);
  if (!memory) return NO_MEMORY;
  char *free_at = memory;
  reader.products = memset(carved(&free_at, products), 0, products);
  reader.cells = carved(&free_at, cells);
  reader.projection_of = carved(&free_at, most * 8);
  reader.input_of = carved(&free_at, most * 8);
  reader.projections = carved(&free_at, most * 2 * gates);
  reader.sums = carved(&free_at, most * 4 * hidden);
  reader.states = carved(&free_at, most * 2 * hidden);
  reader.means = carved(&free_at, most * 2 * hidden);

  for (int64_t first = 0; first < sentences; first += ROWS) {
    reader.sentences = MIN(ROWS, sentences - first);
    reader.tokens = 0;
    for (int64_t row = 0; row < reader.sentences; row++) {
      reader.starts[row] = reader.tokens;
      reader.lengths[row] = lengths[first + row];
      for (int64_t step = 0; step < reader.lengths[row]; step++)
        reader.input_of[reader.tokens++] = codes + (firsts[first + row] + step) * shape->code;
    }
    Dense inner = run_layers(&reader);
    for (int64_t row = 0; row < reader.sentences; row++)
      emit(&reader, &inner, row, emissions + firsts[first + row] * shape->tags);
  }
  free(memory);
  return 0;
}

#endif
