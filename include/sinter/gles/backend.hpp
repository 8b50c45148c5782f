// One OpenGL ES context's memory and programs.
#pragma once

#include <sinter/gles/device_info.hpp>
#include <sinter/gles/dispatcher.hpp>
#include <sinter/gles/program.hpp>
#include <sinter/gpu/backend.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

inline GLuint name_of(void* handle) { return static_cast<GLuint>(reinterpret_cast<std::uintptr_t>(handle)); }
inline GLuint name_of(const Storage& storage) { return name_of(gpu::handle_of(storage)); }
inline void* handle_named(GLuint name) { return reinterpret_cast<void*>(std::uintptr_t{name}); }

class Backend final : public gpu::Backend {
 public:
  /// Call it with the context current.
  Backend(Context& working, const DeviceInfo& device, bool adopts)
      : gpu::Backend(Kind::gles, target_of(device, adopts ? ", adopted context" : "")),
        context(working),
        info(device),
        is_adopted(adopts) {}

  [[nodiscard]] bool supports(Type type) const override { return type != Type::f64; }

  void write(const Storage& storage, Index offset, const void* from, Index bytes) override {
    context.call([&] {
      transfers_.write(name_of(storage), offset, static_cast<const std::byte*>(from), bytes, is_staged(storage));
    });
  }

  void read(const Storage& storage, Index offset, void* to, Index bytes) override {
    context.call([&] {
      check_loops();
      transfers_.read(name_of(storage), offset, static_cast<std::byte*>(to), bytes, is_staged(storage));
    });
  }

  void finish() override {
    context.call([&] {
      gl().glFinish();
      check_loops();
    });
  }

  void copy(const Storage& from, Index from_offset, const Storage& to, Index to_offset, Index bytes) override {
    const auto run = [](void* /*object*/, Words words) {
      copy_bytes(words[0], words[1], words[2], words[3], words[4]);
    };
    const auto word = [](Index number) { return static_cast<std::uint32_t>(number); };
    if (bytes > 0)
      context.post({run, nullptr, 0},
                   std::array{name_of(from), word(from_offset), name_of(to), word(to_offset), word(bytes)});
  }

  void launch(gpu::Program& program, std::span<const gpu::ArgumentBits> arguments, Index groups, int group_size,
              const TraceLabel& label) override {
    if (groups == 0) return;
    if (groups > Dispatcher::longest_axis * Dispatcher::longest_axis) {
      fail<DeviceError>("OpenGL ES",
                        "a kernel needs {} work-groups of {}, but the limit is {} squared; compute it in parts", groups,
                        group_size, Dispatcher::longest_axis);
    }
    // The program, the number of buffers, those, and the uniforms.
    std::array<std::uint32_t, Context::most_words> words;
    const auto buffers = static_cast<std::uint32_t>(std::ranges::count(arguments, true, &gpu::ArgumentBits::is_buffer));
    words[0] = static_cast<Program&>(program).name;
    words[1] = buffers;
    const std::size_t count = 2 + buffers + lay_out(arguments, groups, &words[2], &words[2 + buffers]);
    const auto run = [](void* dispatcher, Words given) {
      static_cast<Dispatcher*>(dispatcher)->dispatch(given[0], given.subspan(2, given[1]), given.subspan(2 + given[1]));
    };
    const auto post = [&] { context.post({run, &dispatcher_, static_cast<int>(buffers)}, {words.data(), count}); };
    tracing() ? run_traced(label, post) : post();
    count_launch();
  }

  Context& context;
  const DeviceInfo info;
  const bool is_adopted;

 private:
  using Words = std::span<const std::uint32_t>;
  static_assert(2 + most_bindings + most_uniform_words <= Context::most_words);

  /// `map()` works on a copy, since OpenGL lets no kernel use a mapped buffer, and maps none twice.
  struct HostCopy final : Counted {
    std::vector<std::byte> bytes;
  };
  struct WriteBack final : Counted {
    WriteBack(Backend& backend, const Storage& storage, Index first, Ref<HostCopy> host)
        : owner(backend), buffer(&storage), offset(first), copy(std::move(host)) {}
    ~WriteBack() override {
      // The storage may be gone by then, but its buffer is reused or deleted only after this.
      owner.context.call_when_possible([&transfers = owner.transfers_, name = name_of(*buffer), first = offset,
                                        host = copy, is_staged = owner.is_staged(*buffer)] {
        transfers.write(name, first, host->bytes.data(), std::ssize(host->bytes), is_staged);
      });
    }

    Backend& owner;
    const Ref<const Storage> buffer;
    const Index offset;
    const Ref<HostCopy> copy;
  };

  /// Fills in the names of the buffers and the uniforms, and gives the number of words in those.
  static std::size_t lay_out(std::span<const gpu::ArgumentBits> arguments, Index groups, std::uint32_t* buffers,
                             std::uint32_t* uniforms) {
    codegen::ShaderWords layout;
    uniforms[0] = static_cast<std::uint32_t>(groups);
    uniforms[1] = 0;
    for (const gpu::ArgumentBits& argument : arguments) {
      if (argument.is_buffer) {
        *buffers++ = static_cast<std::uint32_t>(argument.bits);
        continue;
      }
      const int padding = layout.count;
      const int first = layout.take(argument.size);
      if (layout.count > most_uniform_words)
        fail<DeviceError>("OpenGL ES", "one operator has more than {} words of scalars and sizes; give it fewer",
                          most_uniform_words);
      uniforms[padding] = 0;
      std::memcpy(uniforms + first, &argument.bits,
                  sizeof(std::uint32_t) * static_cast<std::size_t>(layout.count - first));
    }
    std::fill(uniforms + layout.count, uniforms + 4 * layout.vectors(), 0);
    return 4 * static_cast<std::size_t>(layout.vectors());
  }

  /// OpenGL ES has no clock of the device's, so the kernel is timed alone.
  [[gnu::cold]] void run_traced(const TraceLabel& label, const Callback<void()>& post) {
    const auto wait = [] { gl().glFinish(); };
    const std::lock_guard lock(tracing_);
    if (track_ < 0) track_ = Trace::get()->add_track(target.name);
    context.call(wait);
    const std::int64_t start = Trace::now();
    post();
    context.call(wait);
    Trace::get()->record(track_, "kernel", label, start, Trace::now());
  }

  [[nodiscard]] bool is_staged(const Storage& storage) const {
    return target.limits.family == codegen::Family::discrete || static_cast<const gpu::Buffer&>(storage).exported;
  }

  void check_loops() {
    if (!dispatcher_.has_cut_loops(transfers_)) return;
    fail<DeviceError>("OpenGL ES",
                      "'{}' ends a shader's loops after {} turns, and a kernel since the last wait needed more, so its "
                      "results are wrong; use smaller windows or shorter rows, or another device",
                      target.name, target.limits.most_turns);
  }

  void* obtain(Index bytes) override {
    GLuint buffer = 0;
    context.call([&] {
      gl().glGenBuffers(1, &buffer);
      gl().glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
      gl().glBufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(bytes), nullptr, GL_DYNAMIC_COPY);
      if (buffer_parameter(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE) == bytes) return;
      // The pool reports the failure, or gets over it.
      gl().glGetError();
      gl().glDeleteBuffers(1, &buffer);
      buffer = 0;
    });
    return handle_named(buffer);
  }

  void release(void* handle) noexcept override {
    context.call_when_possible([buffer = name_of(handle)] { gl().glDeleteBuffers(1, &buffer); });
  }

  Owned<gpu::Program> compile(const std::string& source) override {
    Owned<gpu::Program> program;
    context.call([&] { program = Program::from_source(context, source); });
    return program;
  }

  Owned<gpu::Program> load(const std::string& binary) override {
    Owned<gpu::Program> program;
    context.call([&] { program = Program::from_binary(context, binary); });
    return program;
  }

  Mapped map_piece(const gpu::Buffer& buffer, Index offset, Index bytes, Access access) override {
    const Ref<HostCopy> copy = make_ref<HostCopy>();
    copy->bytes = host_vector<std::byte>("map", {bytes});
    read(buffer, offset, copy->bytes.data(), bytes);
    if (access == Access::read) return {copy->bytes.data(), copy};
    return {copy->bytes.data(), make_ref<WriteBack>(*this, buffer, offset, copy)};
  }

  // Only work on the context uses these two.
  Transfers transfers_;
  Dispatcher dispatcher_{target.language.may_cut_loops};
  std::mutex tracing_;
  int track_ = -1;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
