// What each joined file does for itself: it takes its modules' calls, finds the leader, and shows it the
// calls of the runtime. The file's generated stub calls cudasep_join_module() and cudasep_forward.
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/forwarders.h"
#include "runtime/member/adoption.h"
#include "runtime/member/leader.h"
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static __attribute__((used)) void cudasep_join_module(unsigned slot, Callback callback) {
  MemberBase *member = &cudasep_member.base;
  if (member->callbacks[slot]) return;
  member->callbacks[slot] = callback;
  if (++member->arrived == member->callers && member->started && member->leader) member->leader->settle();
}

static void complain_once(MemberBase *member) {
  const char *complaint =
      LOAD(member->complaint) ? __atomic_exchange_n(&member->complaint, NULL, __ATOMIC_SEQ_CST) : NULL;
  if (complaint) fputs(complaint, stderr);
}

// Returns where the call goes.
static __attribute__((used)) void *cudasep_before_call(Forwarded *forwarded, void **registers, void **stack) {
  Member *member = &cudasep_member;
  const Leader *leader = member->base.leader;
  ForwardedCall call = {forwarded, registers, stack, NULL};
  bool registers_entity = forwarded->kind >= CALL_REGISTERS_KERNEL;
  if (registers_entity && member->collect) {
    member->collect(&call);
    return call.target;
  }
  call.target = runtime_function(&forwarded->function, forwarded->name);
  if (registers_entity || !leader) return call.target;
  leader->use();
  complain_once(&member->base);
  if (member->route)
    member->route(member, &call);
  else if (forwarded->kind == CALL_INITIALIZES_MANAGED)
    answer_call(&call, leader->initialize_managed((char (*)(void **))call.target));
  return call.target;
}

__asm__(ASSEMBLY_FUNCTION("cudasep_forward", FORWARDING_CODE));

static void fill_in_note(const LoadedFile *file) {
  size_t position = 0;
  for (Elf64_Nhdr *note; (note = next_note(file, &position));) {
    if (note->n_type != UNUSED_NOTE) continue;
    struct __attribute__((packed)) {
      Elf64_Word type;
      char owner[sizeof NOTE_OWNER];
      int64_t distance;
    } filled = {MEMBER_NOTE, NOTE_OWNER,
                (char *)&cudasep_member - ((char *)note + NOTE_SIZE - sizeof(int64_t))};
    overwrite_in_file(file, &note->n_type, &filled, sizeof filled);
    return;
  }
}

typedef struct {
  const Leader *leader, *earlier_leader;
  const struct link_map *own_map;
  LoadedFile own;
  bool is_settled; // an earlier release's member would have found this leader
} LeaderSearch;

static int find_leader(LoadedFile *file, size_t size, void *context) {
  (void)size;
  LeaderSearch *search = context;
  if (file->dlpi_name == search->own_map->l_name) search->own = *file;
  if (search->is_settled) return 0;
  size_t position = 0;
  unsigned kind;
  for (const Member *member; (member = next_mark(file, &position, &kind));) {
    if (kind != MARK_OF_MEMBER || !member->route || !belongs_with_this_file(&member->base)) continue;
    search->leader = member->base.leader;
    search->is_settled = !member->is_private;
  }
  const MemberBase *earlier = earlier_member_in(file);
  if (earlier && earlier->leader) search->earlier_leader = earlier->leader;
  return 0;
}

// The shared runtime is another file. In a program at a fixed position, an entry of the PLT may stand for its
// function, but that has a dynamic symbol.
static bool has_static_runtime(const LoadedFile *own) {
  const void *function = (const void *)cudasep_member.base.runtime;
  const Elf64_Sym *symbol = NULL;
  if (!lies_in_file(own, function, 1, PF_X)) return false;
  dladdr1(function, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT);
  return !(symbol && symbol->st_shndx == SHN_UNDEF);
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"

// 100 is ahead of every priority that programs may use.
__attribute__((constructor(100))) static void start_member(void) {
  LeaderSearch search = {.own.dlpi_name = ""};
  dladdr1(&cudasep_member, &(Dl_info){0}, (void **)&search.own_map, RTLD_DL_LINKMAP);
  dl_iterate_phdr(find_leader, &search);
  if (has_static_runtime(&search.own)) {
    fprintf(stderr,
            "cudasep: %s shares device code with other libraries and has a static CUDA runtime, so its "
            "kernels cannot run; link it with the shared one (-cudart shared)\n",
            name_of_file(&search.own));
    return;
  }
  // Images hold this file's code and addresses, so dlclose must leave it in place.
  if (*search.own.dlpi_name) dlopen(search.own.dlpi_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  const Leader *leader = cudasep_member.base.leader;
  if (!leader && !cudasep_member.is_private) leader = search.earlier_leader;
  // That release needs the note of its leader's members, and of the file that leads its own.
  if (!cudasep_member.is_private && (search.earlier_leader || !search.is_settled)) fill_in_note(&search.own);
  if (!leader) leader = search.leader ? search.leader : become_leader();
  leader->settle();
  cudasep_member.base.started = 1;
}
