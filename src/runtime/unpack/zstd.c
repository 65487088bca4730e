// Follows RFC 8878, and uses its terms. Dictionaries are not supported, and the checksum is not read.
#include "runtime/unpack/unpack.h"

enum { LARGEST_BLOCK = 1 << 17, LARGEST_ACCURACY = 9, LONGEST_HUFFMAN_CODE = 11 };

// Bits

static int highest_bit(unsigned value) { return 31 - __builtin_clz(value); }

// Bits outside the bytes are zeros. `count` is at most 56.
static uint64_t bits_at(PackedBytes bytes, ptrdiff_t position, int count) {
  if (position < 0) return count + position > 0 ? bits_at(bytes, 0, count + (int)position) << -position : 0;
  uint64_t word = 0;
  size_t first = (size_t)position / 8, size = packed_size(bytes);
  if (first + 8 <= size)
    memcpy(&word, bytes.at + first, 8);
  else if (first < size)
    memcpy(&word, bytes.at + first, size - first);
  return word >> position % 8 & ((UINT64_C(1) << count) - 1);
}

// Cuts off the first `size` bytes. If there are fewer, both parts are empty.
static PackedBytes take_packed(PackedBytes *rest, size_t size) {
  if (size > packed_size(*rest)) return *rest = (PackedBytes){rest->end, rest->end};
  rest->at += size;
  return (PackedBytes){rest->at - size, rest->at};
}

static size_t take_field(PackedBytes *rest, size_t size) {
  return bits_at(take_packed(rest, size), 0, 8 * (int)size);
}

// Read from the end to the start. `left` is negative once too many bits have been read.
typedef struct {
  PackedBytes bytes;
  ptrdiff_t left;
} BackwardBits;

// The highest bit that is set marks the end.
static BackwardBits backward_bits(PackedBytes bytes) {
  if (bytes.at == bytes.end || !bytes.end[-1]) return (BackwardBits){bytes, -1};
  return (BackwardBits){bytes, 8 * (bytes.end - bytes.at - 1) + highest_bit(bytes.end[-1])};
}

static unsigned take_bits(BackwardBits *bits, int count) {
  bits->left -= count;
  return (unsigned)bits_at(bits->bytes, bits->left, count);
}

// Finite state entropy

typedef struct {
  uint8_t symbol, bit_count;
  uint16_t baseline;
} FseState;

typedef struct {
  int accuracy;
  FseState states[1 << LARGEST_ACCURACY];
} FseTable;

typedef struct {
  int accuracy;
  unsigned symbol_count;
  int16_t shares[64]; // -1 for "less than one"
} FseDistribution;

static void build_fse_table(FseTable *table, const FseDistribution *distribution) {
  unsigned size = 1U << distribution->accuracy, usual_end = size, position = 0, next[64] = {0};
  table->accuracy = distribution->accuracy;
  for (unsigned symbol = 0; symbol < distribution->symbol_count; symbol++) {
    bool is_rare = distribution->shares[symbol] < 0;
    if (is_rare) table->states[--usual_end].symbol = (uint8_t)symbol;
    next[symbol] = is_rare ? 1 : (unsigned)distribution->shares[symbol];
  }
  for (unsigned symbol = 0; symbol < distribution->symbol_count; symbol++)
    for (int i = 0; i < distribution->shares[symbol]; i++) {
      table->states[position].symbol = (uint8_t)symbol;
      do position = (position + size / 2 + size / 8 + 3) % size;
      while (position >= usual_end);
    }
  for (FseState *state = table->states; state < table->states + size; state++) {
    unsigned number = next[state->symbol]++;
    state->bit_count = (uint8_t)(table->accuracy - highest_bit(number));
    state->baseline = (uint16_t)((number << state->bit_count) - size);
  }
}

static bool read_fse_table(PackedBytes *rest, FseTable *table, unsigned symbol_limit) {
  FseDistribution distribution = {.accuracy = (int)bits_at(*rest, 0, 4) + 5};
  if (distribution.accuracy > LARGEST_ACCURACY) return false;
  ptrdiff_t position = 4;
  for (int left = 1 << distribution.accuracy; left > 0;) {
    if (distribution.symbol_count >= symbol_limit) return false;
    int width = highest_bit((unsigned)left + 1) + 1, half = 1 << (width - 1),
        short_values = 2 * half - left - 2;
    int value = (int)bits_at(*rest, position, width);
    bool is_short = value % half < short_values;
    position += width - is_short;
    int share = (is_short ? value % half : value >= half ? value - short_values : value) - 1;
    distribution.shares[distribution.symbol_count++] = (int16_t)share;
    left -= share < 0 ? 1 : share;
    for (unsigned zeros = share ? 0 : 3; zeros == 3; position += 2) {
      zeros = (unsigned)bits_at(*rest, position, 2);
      distribution.symbol_count += zeros;
    }
  }
  build_fse_table(table, &distribution);
  return packed_size(take_packed(rest, (size_t)(position + 7) / 8));
}

static const FseState *first_state(const FseTable *table, BackwardBits *bits) {
  return &table->states[take_bits(bits, table->accuracy)];
}

static const FseState *next_state(const FseTable *table, const FseState *state, BackwardBits *bits) {
  return &table->states[state->baseline + take_bits(bits, state->bit_count)];
}

// Literals

typedef struct {
  int longest; // 0 while no table has been read
  struct {
    uint8_t symbol, bit_count;
  } codes[1 << LONGEST_HUFFMAN_CODE];
} HuffmanTable;

// Returns their number, or 0. The last symbol's weight is implied.
static unsigned read_weights(PackedBytes *rest, uint8_t weights[256]) {
  unsigned header = (unsigned)take_field(rest, 1), count = 0;
  if (header >= 128) {
    PackedBytes nibbles = take_packed(rest, (header - 126) / 2);
    for (; count < header - 127; count++)
      weights[count] = (uint8_t)bits_at(nibbles, 4 * (ptrdiff_t)(count ^ 1), 4);
    return count;
  }
  PackedBytes description = take_packed(rest, header);
  FseTable table = {0};
  if (!read_fse_table(&description, &table, LONGEST_HUFFMAN_CODE + 2)) return 0;
  BackwardBits bits = backward_bits(description);
  const FseState *states[2];
  for (int i = 0; i < 2; i++) states[i] = first_state(&table, &bits);
  do {
    if (count == 254) return 0;
    weights[count] = states[count % 2]->symbol;
    states[count % 2] = next_state(&table, states[count % 2], &bits);
    count++;
  } while (bits.left >= 0);
  weights[count] = states[count % 2]->symbol;
  return count + 1;
}

static bool read_huffman_table(PackedBytes *rest, HuffmanTable *table) {
  uint8_t weights[256];
  unsigned count = read_weights(rest, weights), sum = 0, filled = 0;
  for (unsigned symbol = 0; symbol < count; symbol++) sum += 1U << weights[symbol] >> 1;
  if (!sum || sum >> LONGEST_HUFFMAN_CODE) return false;
  table->longest = highest_bit(sum) + 1;
  unsigned missing = (1U << table->longest) - sum;
  if (missing & (missing - 1)) return false;
  weights[count++] = (uint8_t)(highest_bit(missing) + 1);
  for (int weight = 1; weight <= table->longest; weight++)
    for (unsigned symbol = 0; symbol < count; symbol++)
      for (int i = 0; weights[symbol] == weight && i < 1 << (weight - 1); i++, filled++) {
        table->codes[filled].symbol = (uint8_t)symbol;
        table->codes[filled].bit_count = (uint8_t)(table->longest + 1 - weight);
      }
  return true;
}

static bool decode_huffman_stream(const HuffmanTable *table, PackedBytes stream, unsigned char *to,
                                  size_t count) {
  BackwardBits bits = backward_bits(stream);
  for (size_t i = 0; i < count; i++) {
    size_t code = bits_at(stream, bits.left - table->longest, table->longest);
    to[i] = table->codes[code].symbol;
    bits.left -= table->codes[code].bit_count;
  }
  return !bits.left;
}

static bool decode_four_streams(const HuffmanTable *table, PackedBytes streams, unsigned char *to,
                                size_t count) {
  PackedBytes sizes = take_packed(&streams, 6);
  size_t quarter = (count + 3) / 4;
  if (3 * quarter > count) return false;
  for (size_t i = 0; i < 3; i++)
    if (!decode_huffman_stream(table, take_packed(&streams, take_field(&sizes, 2)), to + i * quarter,
                               quarter))
      return false;
  return decode_huffman_stream(table, streams, to + 3 * quarter, count - 3 * quarter);
}

enum { LITERAL_LENGTHS, OFFSETS, MATCH_LENGTHS, SEQUENCE_TABLES };

// What a block may take over from the one before it.
typedef struct {
  HuffmanTable huffman;
  FseTable tables[SEQUENCE_TABLES];
  size_t recent_offsets[3];
  unsigned char literals[LARGEST_BLOCK];
} ZstdFrame;

static bool read_literals(ZstdFrame *frame, PackedBytes *block, PackedBytes *literals) {
  enum { RAW, REPEATED, COMPRESSED };
  size_t kind = bits_at(*block, 0, 2), form = bits_at(*block, 2, 2);
  if (kind == RAW || kind == REPEATED) {
    size_t count = form % 2 ? take_field(block, form == 1 ? 2 : 3) >> 4 : take_field(block, 1) >> 3;
    if (count > LARGEST_BLOCK) return false;
    if (kind == REPEATED) memset(frame->literals, (int)take_field(block, 1), count);
    *literals =
        kind == RAW ? take_packed(block, count) : (PackedBytes){frame->literals, frame->literals + count};
    return true;
  }
  int width = form < 2 ? 10 : form == 2 ? 14 : 18;
  PackedBytes header = take_packed(block, (size_t)(width + 2) / 4);
  PackedBytes streams = take_packed(block, bits_at(header, 4 + width, width));
  size_t count = bits_at(header, 4, width);
  if (kind == COMPRESSED && !read_huffman_table(&streams, &frame->huffman)) return false;
  if (count > LARGEST_BLOCK || !frame->huffman.longest) return false;
  *literals = (PackedBytes){frame->literals, frame->literals + count};
  return (form ? decode_four_streams : decode_huffman_stream)(&frame->huffman, streams, frame->literals,
                                                              count);
}

// Sequences

static bool read_sequence_tables(ZstdFrame *frame, PackedBytes *block) {
  enum { PREDEFINED, ONE_SYMBOL, DESCRIBED };
  static const unsigned symbol_limits[] = {36, 32, 53};
  // clang-format off
  static const FseDistribution predefined[] = {
      {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1,
               -1, -1, -1, -1}},
      {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
      {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}};
  // clang-format on
  size_t modes = take_field(block, 1);
  for (int i = 0; i < SEQUENCE_TABLES; i++) {
    FseTable *table = &frame->tables[i];
    size_t mode = modes >> (6 - 2 * i) & 3;
    if (mode == PREDEFINED) build_fse_table(table, &predefined[i]);
    if (mode == ONE_SYMBOL) *table = (FseTable){.states[0].symbol = (uint8_t)take_field(block, 1)};
    if (mode == DESCRIBED && !read_fse_table(block, table, symbol_limits[i])) return false;
    if (table->states[0].symbol >= symbol_limits[i]) return false;
  }
  return true;
}

// A small code is the length itself. Each further one stands for a range, and extra bits choose within that.
static size_t take_length(BackwardBits *bits, unsigned code, unsigned small_codes,
                          const uint8_t *extra_bits) {
  if (code < small_codes) return code;
  size_t length = small_codes;
  for (unsigned i = 0; i < code - small_codes; i++) length += (size_t)1 << extra_bits[i];
  return length + take_bits(bits, extra_bits[code - small_codes]);
}

// The values 1 to 3 stand for recent offsets.
static size_t resolve_offset(size_t recent[3], size_t value, bool has_literals) {
  size_t rank = value > 3 ? 3 : value - has_literals;
  size_t offset = value > 3 ? value - 3 : rank == 3 ? recent[0] - 1 : recent[rank];
  if (rank >= 2) recent[2] = recent[1];
  if (rank >= 1) recent[1] = recent[0];
  return recent[0] = offset;
}

static bool run_sequences(ZstdFrame *frame, BackwardBits bits, size_t count, PackedBytes *literals,
                          PlainBytes *plain) {
  static const uint8_t literal_bits[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  static const uint8_t match_bits[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  static const int update_order[] = {LITERAL_LENGTHS, MATCH_LENGTHS, OFFSETS};
  const FseState *states[SEQUENCE_TABLES];
  for (int i = 0; i < SEQUENCE_TABLES; i++) states[i] = first_state(&frame->tables[i], &bits);
  while (count--) {
    size_t offset = ((size_t)1 << states[OFFSETS]->symbol) + take_bits(&bits, states[OFFSETS]->symbol);
    size_t match = take_length(&bits, states[MATCH_LENGTHS]->symbol, 32, match_bits) + 3;
    size_t literal_count = take_length(&bits, states[LITERAL_LENGTHS]->symbol, 16, literal_bits);
    if (!copy_literals(plain, literals, literal_count) ||
        !copy_match(plain, resolve_offset(frame->recent_offsets, offset, literal_count), match))
      return false;
    for (int i = 0; count && i < SEQUENCE_TABLES; i++) {
      int which = update_order[i];
      states[which] = next_state(&frame->tables[which], states[which], &bits);
    }
  }
  return !bits.left;
}

static bool unpack_compressed_block(ZstdFrame *frame, PackedBytes block, PlainBytes *plain) {
  PackedBytes literals;
  if (!read_literals(frame, &block, &literals)) return false;
  size_t count = take_field(&block, 1);
  if (count == 255)
    count = take_field(&block, 2) + 0x7f00;
  else if (count >= 128)
    count = ((count - 128) << 8) + take_field(&block, 1);
  if (count && !(read_sequence_tables(frame, &block) &&
                 run_sequences(frame, backward_bits(block), count, &literals, plain)))
    return false;
  return copy_literals(plain, &literals, packed_size(literals));
}

// Frames

static bool unpack_blocks(ZstdFrame *frame, PackedBytes packed, PlainBytes *plain) {
  enum { RAW, REPEATED, COMPRESSED };
  while (packed_size(packed) >= 3) {
    size_t header = take_field(&packed, 3), kind = header >> 1 & 3, size = header >> 3;
    bool is_good = false;
    if (kind == RAW) is_good = copy_literals(plain, &packed, size);
    if (kind == REPEATED)
      is_good = size && copy_literals(plain, &packed, 1) && copy_match(plain, 1, size - 1);
    if (kind == COMPRESSED) is_good = unpack_compressed_block(frame, take_packed(&packed, size), plain);
    if (!is_good || header & 1) return is_good;
  }
  return false;
}

bool unpack_zstd_frame(PackedBytes packed, PlainBytes *plain) {
  enum { IS_ONE_SEGMENT = 0x20, HAS_DICTIONARY = 3 };
  if (take_field(&packed, 4) != 0xfd2fb528) return false;
  size_t descriptor = take_field(&packed, 1), size_form = descriptor >> 6;
  if (descriptor & HAS_DICTIONARY) return false;
  bool is_one_segment = descriptor & IS_ONE_SEGMENT;
  take_packed(&packed, !is_one_segment);                                     // the window's size
  take_packed(&packed, size_form ? (size_t)1 << size_form : is_one_segment); // the content's
  ZstdFrame *frame = CREATE(ZstdFrame);
  memcpy(frame->recent_offsets, (size_t[]){1, 4, 8}, sizeof frame->recent_offsets);
  bool is_good = unpack_blocks(frame, packed, plain);
  carried_free(frame);
  return is_good;
}
