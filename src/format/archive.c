#include "format/archive.h"

#include "base/file.h"
#include "format/elf_file.h"
#include <ar.h>

typedef struct {
  char *name;    // the name field, without its padding
  uint64_t size; // of the contents
} Header;

static Header read_header(const char *path, Bytes bytes, uint64_t at) {
  if (!bytes_hold(bytes, at, sizeof(struct ar_hdr))) fail_as_damaged(path, "a member's header is cut short");
  const struct ar_hdr *raw = (const struct ar_hdr *)(bytes.data + at);
  char *digits = copy_text(raw->ar_size, sizeof raw->ar_size), *end;
  Header header = {copy_text(raw->ar_name, sizeof raw->ar_name), strtoull(digits, &end, 10)};
  if (memcmp(raw->ar_fmag, ARFMAG, 2) != 0 || end == digits || *digits == '-')
    fail_as_damaged(path, "a member's header is bad");
  for (size_t length = strlen(header.name); length && header.name[length - 1] == ' ';)
    header.name[--length] = 0;
  return header;
}

static Bytes contents_after(const char *path, Bytes bytes, uint64_t header_at, uint64_t size) {
  uint64_t start = header_at + sizeof(struct ar_hdr);
  if (!bytes_hold(bytes, start, size)) fail_as_damaged(path, "a member lies past its end");
  return bytes_slice(bytes, start, size);
}

// The name field reads "NAME/", or "/OFFSET" for a name in the table of long names. In a thin archive,
// "/OFFSET:HEADER" names a member of another archive, whose header lies at the offset HEADER there.
static void read_name(const Archive *archive, Member *member, const char *field, Bytes long_names) {
  size_t length = strlen(field);
  if (*field == '/') {
    char *rest;
    uint64_t offset = strtoull(field + 1, &rest, 10);
    const char *end =
        offset < long_names.size ? memchr(long_names.data + offset, '\n', long_names.size - offset) : NULL;
    if (!end) fail_as_damaged(archive->path, "a member's name lies outside the name table");
    if (*rest == ':') member->nested_header = strtoull(rest + 1, NULL, 10);
    field = (const char *)long_names.data + offset;
    length = (size_t)(end - field);
  }
  member->name = copy_text(field, length - (length && field[length - 1] == '/'));
  if (archive->thin) member->path = path_in(folder_of(archive->path), member->name);
}

static int compare_header(const void *a, const void *b) {
  return ORDER(((const Member *)a)->header, ((const Member *)b)->header);
}

// The index is a count, that many member offsets, and then the names.
static void read_index(Archive *archive, Bytes index, size_t width) {
  uint64_t count = index.size >= width ? big_endian(index, 0, width) : UINT64_MAX;
  if (count >= index.size / width) fail_as_damaged(archive->path, "its symbol index is cut short");
  Bytes names = bytes_from(index, width * (count + 1));
  for (uint64_t i = 1; i <= count; i++) {
    Member wanted = {.header = big_endian(index, width * i, width)};
    IndexEntry entry = {take_text(&names), COUNT_BEFORE(&wanted, archive->members, compare_header)};
    if (!entry.symbol || entry.member == archive->members.count ||
        archive->members.items[entry.member].header != wanted.header)
      fail_as_damaged(archive->path, "its symbol index names no member");
    PUSH(archive->index, entry);
  }
  archive->indexed = true;
}

static Archive *read_members(const char *path, Bytes bytes, size_t most) {
  Archive *archive = NEW(Archive);
  archive->path = path;
  archive->thin = bytes_start_with(bytes, "!<thin>\n");
  Bytes index = {0}, long_names = {0};
  size_t index_width = 0;
  for (uint64_t at = SARMAG; at < bytes.size && archive->members.count < most;) {
    Header header = read_header(path, bytes, at);
    bool is_table = IS_ONE_OF(header.name, "/", "/SYM64/", "//");
    Bytes contents = is_table || !archive->thin ? contents_after(path, bytes, at, header.size) : (Bytes){0};
    if (same(header.name, "//")) {
      long_names = contents;
    } else if (is_table) {
      index = contents;
      index_width = same(header.name, "/") ? 4 : 8;
    } else {
      Member member = {.header = at, .bytes = contents};
      read_name(archive, &member, header.name, long_names);
      PUSH(archive->members, member);
    }
    at += sizeof(struct ar_hdr) + contents.size + contents.size % 2;
  }
  if (index_width && most == SIZE_MAX) read_index(archive, index, index_width);
  return archive;
}

Archive *read_archive(const char *path, Bytes bytes) { return read_members(path, bytes, SIZE_MAX); }

Bytes first_member_bytes(const char *path, Bytes bytes) {
  Archive *archive = read_members(path, bytes, 1);
  return archive->members.count ? member_bytes(archive->members.items) : (Bytes){0};
}

Bytes member_bytes(const Member *member) {
  if (!member->path || member->bytes.data) return member->bytes;
  Bytes file = map_file(member->path);
  uint64_t nested = member->nested_header;
  REMEMBERED(Bytes, member->bytes) =
      nested ? contents_after(member->path, file, nested, read_header(member->path, file, nested).size)
             : file;
  return member->bytes;
}

const char *member_title(const Archive *archive, const Member *member) {
  return format("%s(%s)", archive->path, member->name);
}
