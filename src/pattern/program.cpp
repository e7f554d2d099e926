#include "pattern/program.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#define PCRE2_STATIC
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/text.h"
#include "pattern/cursor.h"

namespace mantlet::pattern {
namespace {

constexpr char kSubstitute = '\x1A';
constexpr std::size_t kStepsPerCallout = 16;
constexpr std::size_t kStepsPerMirror = 48;
// For the places that a search may have to return to.
constexpr std::size_t kMaxStackBytes = 256 << 20;
// Translation adds groups of its own.
constexpr unsigned kMaxNesting = 500;

template <auto Free>
struct Freed {
  void operator()(auto* object) const { Free(object); }
};

template <auto Free, typename Object>
std::unique_ptr<Object, Freed<Free>> own(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Object, Freed<Free>>(object);
}

// What PCRE2 needs for one search. They are kept, as most searches take less time than making one.
struct Workspace {
  Workspace() {
    pcre2_set_match_limit(context.get(), UINT32_MAX);
    pcre2_set_heap_limit(context.get(), kMaxStackBytes / 1024);
  }

  std::unique_ptr<pcre2_match_data, Freed<pcre2_match_data_free>> data =
      own<pcre2_match_data_free>(pcre2_match_data_create(1, nullptr));
  std::unique_ptr<pcre2_match_context, Freed<pcre2_match_context_free>> context =
      own<pcre2_match_context_free>(pcre2_match_context_create(nullptr));
};

// A mirror's search runs inside another, so each depth has its own.
Workspace& workspace_at(std::size_t depth) {
  thread_local std::vector<std::unique_ptr<Workspace>> workspaces;
  while (workspaces.size() <= depth)
    workspaces.push_back(std::make_unique<Workspace>());
  return *workspaces[depth];
}

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string message_of(int error) {
  PCRE2_UCHAR message[256];
  pcre2_get_error_message(error, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

std::size_t longest_capture(const pcre2_callout_block& block) {
  std::size_t longest = 0;
  for (std::size_t group = 1; group < block.capture_top; ++group) {
    const PCRE2_SIZE* span = block.offset_vector + 2 * group;
    if (span[1] > span[0]) longest = std::max(longest, span[1] - span[0]);
  }
  return longest;
}

}  // namespace

Subject::Subject(std::string_view text) : text_(text) {
  if (base::is_ascii(text)) return;
  // PCRE2 has a mode for ill-formed text, but there not even `.` matches a lone surrogate.
  for (std::size_t at = 0; at < text.size();) {
    if ((text[at] & 0x80) == 0) {
      ++at;
      continue;
    }
    const base::CodePoint next = base::first_code_point(text.substr(at));
    if (next.size == 1) {
      if (repaired_.empty()) text_ = repaired_.assign(text);
      repaired_[at] = kSubstitute;
    }
    at += next.size;
  }
}

std::string_view Subject::backwards() {
  if (reversed_.size() == text_.size()) return reversed_;
  reversed_.resize(text_.size());
  for (std::string_view rest = text_; !rest.empty();) {
    const std::size_t size = base::first_code_point(rest).size;
    rest.copy(&reversed_[rest.size() - size], size);
    rest.remove_prefix(size);
  }
  return reversed_;
}

class Program::Search {
 public:
  Search(const Program& program, Subject& subject, Budget& budget, std::size_t depth)
      : program_(program), subject_(subject), budget_(budget), depth_(depth) {}

  Match run(std::size_t from) {
    Workspace& workspace = workspace_at(depth_);
    pcre2_match_context* context = workspace.context.get();
    const std::string_view text =
        program_.reads_backwards_ ? subject_.backwards() : subject_.forwards();
    const auto attempt = [&] {
      return pcre2_match(program_.code_.get(), units_of(text), text.size(), from,
                         PCRE2_NO_UTF_CHECK, workspace.data.get(), context);
    };

    pcre2_set_callout(context, on_callout, this);
    int result = attempt();
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
      const auto stack =
          own<pcre2_jit_stack_free>(pcre2_jit_stack_create(1 << 20, kMaxStackBytes, nullptr));
      pcre2_jit_stack_assign(context, nullptr, stack.get());
      result = attempt();
      pcre2_jit_stack_assign(context, nullptr, nullptr);
    }
    if (result == PCRE2_ERROR_NOMATCH) return {Match::Status::Absent};
    if (result < 0) return {Match::Status::GaveUp};
    const PCRE2_SIZE* span = pcre2_get_ovector_pointer(workspace.data.get());
    return {Match::Status::Found, span[0], span[1]};
  }

 private:
  enum Verdict { kGoOn = 0, kBacktrack = 1, kGiveUp = PCRE2_ERROR_CALLOUT };

  // An exception could not unwind through compiled patterns.
  static int on_callout(pcre2_callout_block* block, void* search) noexcept {
    try {
      return static_cast<Search*>(search)->answer(*block);
    } catch (const std::bad_alloc&) {
      return kGiveUp;
    }
  }

  Verdict answer(const pcre2_callout_block& block) {
    if (block.start_match != start_) start_ = paid_at_ = block.start_match;
    const std::size_t position = block.current_position;
    std::size_t steps = kStepsPerCallout + (position > paid_at_ ? position - paid_at_ : 0);
    paid_at_ = position;
    if (block.callout_number == kPayForReference) steps += longest_capture(block);
    if (block.callout_number >= kFirstMirror) steps += kStepsPerMirror;
    if (!budget_.spend(steps)) return kGiveUp;
    if (block.callout_number < kFirstMirror) return kGoOn;

    const Program& mirror = program_.mirrors_[block.callout_number - kFirstMirror];
    const Match match =
        Search(mirror, subject_, budget_, depth_ + 1).run(block.subject_length - position);
    if (match.status == Match::Status::GaveUp) return kGiveUp;
    return match.status == Match::Status::Found ? kGoOn : kBacktrack;
  }

  const Program& program_;
  Subject& subject_;
  Budget& budget_;
  std::size_t depth_;
  std::size_t start_ = SIZE_MAX;
  std::size_t paid_at_ = 0;
};

Program::Program(const Translation& translation, Case letters, unsigned mirror_depth)
    : reads_backwards_(mirror_depth % 2 == 1) {
  const auto context = own<pcre2_compile_context_free>(pcre2_compile_context_create(nullptr));
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  pcre2_set_parens_nest_limit(context.get(), kMaxNesting);
  std::uint32_t options = PCRE2_UTF | PCRE2_MATCH_UNSET_BACKREF;
  if (letters == Case::Ignored) options |= PCRE2_CASELESS;
  if (mirror_depth > 0) options |= PCRE2_ANCHORED;

  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(units_of(translation.source), translation.source.size(), options,
                                   &error, &offset, context.get());
  if (code == nullptr) refuse(message_of(error));
  code_.reset(code, pcre2_code_free);
  // Where the system forbids generated code this fails, and PCRE2 interprets the pattern.
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

  for (const Translation& mirror : translation.mirrors) {
    mirrors_.push_back(Program(mirror, letters, mirror_depth + 1));
  }
}

Match Program::search(Subject& subject, std::size_t from, Budget& budget) const {
  return Search(*this, subject, budget, 0).run(from);
}

std::size_t Program::bytes() const {
  std::size_t total = 0;
  for (const std::uint32_t part :
       std::array<std::uint32_t, 2>{PCRE2_INFO_SIZE, PCRE2_INFO_JITSIZE}) {
    std::size_t size = 0;
    pcre2_pattern_info(code_.get(), part, &size);
    total += size;
  }
  for (const Program& mirror : mirrors_) {
    total += mirror.bytes();
  }
  return total;
}

}  // namespace mantlet::pattern
