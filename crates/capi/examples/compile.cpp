// Compiles deko3d modules through the C API, and prints what a renderer would bind.
//
//     compile PRESET OUT_DIR FILE.dksh...

#include <reglaze.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace {

// Owns an object of the API.
template <typename T, void (*Free)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;

// Stands in for an emulator's guest memory and GPU registers.
class Machine {
public:
    explicit Machine(const std::filesystem::path& path) : file(std::filesystem::file_size(path)) {
        std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(file.data()), std::ssize(file));
        if (std::memcmp(bytes(0, 4).data(), "DKSH", 4) != 0) {
            throw std::runtime_error("not a deko3d module");
        }
        const size_t section = word(8), program = word(16);
        const std::vector<ReglazeStage> stages{REGLAZE_STAGE_VERTEX,    REGLAZE_STAGE_FRAGMENT,
                                               REGLAZE_STAGE_GEOMETRY,  REGLAZE_STAGE_TESS_CONTROL,
                                               REGLAZE_STAGE_TESS_EVAL, REGLAZE_STAGE_COMPUTE};
        stage = stages.at(word(program));
        code = bytes(section + word(program + 4), word(12) - word(program + 4));
        constants = bytes(section + word(program + 12), word(program + 16));
        launch = {{word(program + 24), word(program + 28), word(program + 32)}, word(program + 36), word(program + 40)};
        if (stage == REGLAZE_STAGE_TESS_EVAL) {
            const uint32_t mode = word(program + 24), domain = mode & 3, output = mode >> 8 & 3;
            state.tessellation.domain = domain == 0   ? REGLAZE_DOMAIN_ISOLINES
                                        : domain == 1 ? REGLAZE_DOMAIN_TRIANGLES
                                                      : REGLAZE_DOMAIN_QUADS;
            state.tessellation.spacing = mode >> 4 & 3;
            state.tessellation.clockwise = output == 3;
            state.tessellation.point_mode = output == 0;
        }
        state.early_depth = stage == REGLAZE_STAGE_FRAGMENT && file[program + 25] != 0;
    }

    ReglazeGuest guest() {
        ReglazeGuest guest{};
        guest.code = code.data();
        guest.code_size = code.size();
        guest.launch = &launch;
        guest.user = this;
        // Slot 1 has the program's jump tables. The other buffers are not known before a draw.
        guest.constant_word = [](void* user, uint32_t slot, uint32_t offset, uint32_t* word) noexcept {
            const auto constants = static_cast<Machine*>(user)->constants;
            if (slot != 1 || offset + sizeof *word > constants.size()) {
                return false;
            }
            std::memcpy(word, &constants[offset], sizeof *word);
            return true;
        };
        return guest;
    }

    ReglazeStage stage;
    ReglazePipelineState state{};

private:
    std::span<const uint8_t> bytes(size_t offset, size_t size) const {
        if (offset > file.size() || size > file.size() - offset) {
            throw std::runtime_error("the module is cut short");
        }
        return std::span(file).subspan(offset, size);
    }

    uint32_t word(size_t offset) const {
        uint32_t word;
        std::memcpy(&word, bytes(offset, sizeof word).data(), sizeof word);
        return word;
    }

    std::vector<uint8_t> file;
    std::span<const uint8_t> code, constants;
    ReglazeLaunch launch;
};

Owned<ReglazeModule, reglaze_module_free> compile(ReglazeCompiler* compiler, const ReglazeHost& host, Machine& machine) {
    const auto check = [compiler](ReglazeStatus status) {
        if (status != REGLAZE_STATUS_OK) {
            throw std::runtime_error(reglaze_error_message(compiler));
        }
    };

    // Once for each program. An emulator keeps the shader.
    const ReglazeGuest guest = machine.guest();
    ReglazeShader* translated;
    check(reglaze_translate(compiler, machine.stage, &guest, &translated));
    const Owned<ReglazeShader, reglaze_shader_free> shader(translated);

    // Once for each pipeline that uses it.
    ReglazeModule* emitted;
    check(reglaze_emit(compiler, shader.get(), &host, &machine.state, nullptr, nullptr, &emitted));
    return Owned<ReglazeModule, reglaze_module_free>(emitted);
}

void print_bindings(const ReglazeModule& module) {
    for (const ReglazeResource& resource : std::span(module.resources, module.resource_count)) {
        std::printf("  binding %u: ", resource.binding.number);
        switch (resource.kind) {
        case REGLAZE_RESOURCE_KIND_CONSTANT_BUFFER:
            std::printf("%u bytes of constant buffer %u\n", resource.size, resource.slot);
            break;
        case REGLAZE_RESOURCE_KIND_STORAGE_BUFFER:
            std::printf("the memory whose address is at c[%u][%#x]\n", resource.slot, resource.offset);
            break;
        case REGLAZE_RESOURCE_KIND_DRAW_VALUES:
            std::puts("the draw values");
            break;
        default:
            if (resource.source.is_pool) {
                std::puts("a whole descriptor pool");
            } else {
                const ReglazeHandleWord& word = resource.source.handle.words[0];
                std::printf("the descriptor whose handle is at c[%u][%#x]\n", word.slot, word.offset);
            }
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    ReglazeHost host;
    if (argc < 4 || !reglaze_host_preset(argv[1], &host)) {
        std::fputs("usage: compile baseline|mobile|desktop|d3d12 OUT_DIR FILE.dksh...\n", stderr);
        return 2;
    }
    const Owned<ReglazeCompiler, reglaze_compiler_free> compiler(reglaze_compiler_new());
    int status = 0;
    for (const std::filesystem::path input : std::span(argv + 3, argv + argc)) {
        try {
            Machine machine(input);
            const auto module = compile(compiler.get(), host, machine);

            auto output = argv[2] / input.filename();
            output.replace_extension(host.target == REGLAZE_TARGET_DXIL ? "dxil" : "spv");
            std::ofstream file(output, std::ios::binary);
            file.write(reinterpret_cast<const char*>(module->words), std::streamsize(4 * module->word_count));
            if (!file.flush()) {
                throw std::runtime_error("cannot write " + output.string());
            }
            std::puts(output.string().c_str());
            print_bindings(*module);
        } catch (const std::exception& error) {
            std::fprintf(stderr, "%s: %s\n", input.string().c_str(), error.what());
            status = 1;
        }
    }
    return status;
}
