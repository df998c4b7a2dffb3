// The C API of reglaze, a shader recompiler for console emulators. Generated from the Rust sources: do not edit.
//
// Ownership. Each object that a function gives is the caller's, and is freed by its own `_free` function, which
// takes null too. Objects don't depend on each other, and no argument is kept after a call returns.
//
// Threads. A compiler is for one thread at a time. Shaders, modules and recordings never change, and any number of
// threads can use one at once. There is no global state. Callbacks run on the calling thread, during the call.
//
// Errors. A call that fails returns a status, sets its outputs to null, and leaves a message in the compiler. Null
// pointers and numbers out of range are reported; any other pointer must be valid. Nothing unwinds out of a call. A
// callback must not use the compiler that called it, nor throw or longjmp. Running out of memory aborts.

#ifndef REGLAZE_H
#define REGLAZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REGLAZE_VERSION "0.1.0"

// The values of ReglazeStage.
#define REGLAZE_STAGE_VERTEX 0
#define REGLAZE_STAGE_TESS_CONTROL 1
#define REGLAZE_STAGE_TESS_EVAL 2
#define REGLAZE_STAGE_GEOMETRY 3
#define REGLAZE_STAGE_FRAGMENT 4
#define REGLAZE_STAGE_COMPUTE 5

// The values of ReglazeTextureType.
#define REGLAZE_TEXTURE_TYPE_D1 1
#define REGLAZE_TEXTURE_TYPE_D1_ARRAY 2
#define REGLAZE_TEXTURE_TYPE_D2 3
#define REGLAZE_TEXTURE_TYPE_D2_ARRAY 4
#define REGLAZE_TEXTURE_TYPE_D2_RECT 5
#define REGLAZE_TEXTURE_TYPE_D2_MULTISAMPLE 6
#define REGLAZE_TEXTURE_TYPE_D2_MULTISAMPLE_ARRAY 7
#define REGLAZE_TEXTURE_TYPE_D3 8
#define REGLAZE_TEXTURE_TYPE_CUBE 9
#define REGLAZE_TEXTURE_TYPE_CUBE_ARRAY 10
#define REGLAZE_TEXTURE_TYPE_BUFFER 11

// The values of ReglazeComponentType.
#define REGLAZE_COMPONENT_TYPE_FLOAT 0
#define REGLAZE_COMPONENT_TYPE_SIGNED 1
#define REGLAZE_COMPONENT_TYPE_UNSIGNED 2

// The values of ReglazeImageFormat.
#define REGLAZE_IMAGE_FORMAT_R8_UNORM 1
#define REGLAZE_IMAGE_FORMAT_R8_SNORM 2
#define REGLAZE_IMAGE_FORMAT_R8_UINT 3
#define REGLAZE_IMAGE_FORMAT_R8_SINT 4
#define REGLAZE_IMAGE_FORMAT_RG8_UNORM 5
#define REGLAZE_IMAGE_FORMAT_RG8_SNORM 6
#define REGLAZE_IMAGE_FORMAT_RG8_UINT 7
#define REGLAZE_IMAGE_FORMAT_RG8_SINT 8
#define REGLAZE_IMAGE_FORMAT_RGBA8_UNORM 9
#define REGLAZE_IMAGE_FORMAT_RGBA8_SNORM 10
#define REGLAZE_IMAGE_FORMAT_RGBA8_UINT 11
#define REGLAZE_IMAGE_FORMAT_RGBA8_SINT 12
#define REGLAZE_IMAGE_FORMAT_R16_UNORM 13
#define REGLAZE_IMAGE_FORMAT_R16_SNORM 14
#define REGLAZE_IMAGE_FORMAT_R16_UINT 15
#define REGLAZE_IMAGE_FORMAT_R16_SINT 16
#define REGLAZE_IMAGE_FORMAT_R16_FLOAT 17
#define REGLAZE_IMAGE_FORMAT_RG16_UNORM 18
#define REGLAZE_IMAGE_FORMAT_RG16_SNORM 19
#define REGLAZE_IMAGE_FORMAT_RG16_UINT 20
#define REGLAZE_IMAGE_FORMAT_RG16_SINT 21
#define REGLAZE_IMAGE_FORMAT_RG16_FLOAT 22
#define REGLAZE_IMAGE_FORMAT_RGBA16_UNORM 23
#define REGLAZE_IMAGE_FORMAT_RGBA16_SNORM 24
#define REGLAZE_IMAGE_FORMAT_RGBA16_UINT 25
#define REGLAZE_IMAGE_FORMAT_RGBA16_SINT 26
#define REGLAZE_IMAGE_FORMAT_RGBA16_FLOAT 27
#define REGLAZE_IMAGE_FORMAT_R32_UINT 28
#define REGLAZE_IMAGE_FORMAT_R32_SINT 29
#define REGLAZE_IMAGE_FORMAT_R32_FLOAT 30
#define REGLAZE_IMAGE_FORMAT_RG32_UINT 31
#define REGLAZE_IMAGE_FORMAT_RG32_SINT 32
#define REGLAZE_IMAGE_FORMAT_RG32_FLOAT 33
#define REGLAZE_IMAGE_FORMAT_RGBA32_UINT 34
#define REGLAZE_IMAGE_FORMAT_RGBA32_SINT 35
#define REGLAZE_IMAGE_FORMAT_RGBA32_FLOAT 36
#define REGLAZE_IMAGE_FORMAT_RGB10_A2_UNORM 37
#define REGLAZE_IMAGE_FORMAT_RGB10_A2_UINT 38
#define REGLAZE_IMAGE_FORMAT_RG11_B10_FLOAT 39

// The values of ReglazeInterpolation.
#define REGLAZE_INTERPOLATION_PERSPECTIVE 1
#define REGLAZE_INTERPOLATION_LINEAR 2
#define REGLAZE_INTERPOLATION_FLAT 3

// The values of ReglazeAttributeType.
#define REGLAZE_ATTRIBUTE_TYPE_FLOAT 0
#define REGLAZE_ATTRIBUTE_TYPE_SIGNED 1
#define REGLAZE_ATTRIBUTE_TYPE_UNSIGNED 2
#define REGLAZE_ATTRIBUTE_TYPE_SIGNED_SCALED 3
#define REGLAZE_ATTRIBUTE_TYPE_UNSIGNED_SCALED 4
#define REGLAZE_ATTRIBUTE_TYPE_DISABLED 5

// The values of ReglazeInputTopology.
#define REGLAZE_INPUT_TOPOLOGY_TRIANGLES 0
#define REGLAZE_INPUT_TOPOLOGY_TRIANGLES_ADJACENCY 1
#define REGLAZE_INPUT_TOPOLOGY_LINES 2
#define REGLAZE_INPUT_TOPOLOGY_LINES_ADJACENCY 3
#define REGLAZE_INPUT_TOPOLOGY_POINTS 4

// The values of ReglazeDomain.
#define REGLAZE_DOMAIN_TRIANGLES 0
#define REGLAZE_DOMAIN_QUADS 1
#define REGLAZE_DOMAIN_ISOLINES 2

// The values of ReglazeSpacing.
#define REGLAZE_SPACING_EQUAL 0
#define REGLAZE_SPACING_FRACTIONAL_ODD 1
#define REGLAZE_SPACING_FRACTIONAL_EVEN 2

// The values of ReglazeDrawParameter.
#define REGLAZE_DRAW_PARAMETER_BASE_VERTEX 0
#define REGLAZE_DRAW_PARAMETER_BASE_INSTANCE 1
#define REGLAZE_DRAW_PARAMETER_DRAW_INDEX 2

// What a device offers. docs/hosts.md describes each.
#define REGLAZE_CAPABILITY_FLOAT16 (UINT64_C(1) << 0)
#define REGLAZE_CAPABILITY_FLOAT64 (UINT64_C(1) << 1)
#define REGLAZE_CAPABILITY_INT16 (UINT64_C(1) << 2)
#define REGLAZE_CAPABILITY_INT64 (UINT64_C(1) << 3)
#define REGLAZE_CAPABILITY_STORAGE_ATOMICS64 (UINT64_C(1) << 4)
#define REGLAZE_CAPABILITY_SHARED_ATOMICS64 (UINT64_C(1) << 5)
#define REGLAZE_CAPABILITY_STORAGE8 (UINT64_C(1) << 6)
#define REGLAZE_CAPABILITY_STORAGE16 (UINT64_C(1) << 7)
#define REGLAZE_CAPABILITY_SHARED_LAYOUT (UINT64_C(1) << 8)
#define REGLAZE_CAPABILITY_ALIASED_DESCRIPTORS (UINT64_C(1) << 9)
#define REGLAZE_CAPABILITY_DEVICE_ADDRESSES (UINT64_C(1) << 10)
#define REGLAZE_CAPABILITY_FLUSH_DENORMALS16 (UINT64_C(1) << 11)
#define REGLAZE_CAPABILITY_FLUSH_DENORMALS32 (UINT64_C(1) << 12)
#define REGLAZE_CAPABILITY_PRESERVE_DENORMALS16 (UINT64_C(1) << 13)
#define REGLAZE_CAPABILITY_PRESERVE_DENORMALS32 (UINT64_C(1) << 14)
#define REGLAZE_CAPABILITY_PRESERVE_DENORMALS64 (UINT64_C(1) << 15)
#define REGLAZE_CAPABILITY_INDEPENDENT_DENORMALS (UINT64_C(1) << 16)
#define REGLAZE_CAPABILITY_PRESERVE_SPECIALS16 (UINT64_C(1) << 17)
#define REGLAZE_CAPABILITY_PRESERVE_SPECIALS32 (UINT64_C(1) << 18)
#define REGLAZE_CAPABILITY_PRESERVE_SPECIALS64 (UINT64_C(1) << 19)
#define REGLAZE_CAPABILITY_SUBGROUPS (UINT64_C(1) << 20)
#define REGLAZE_CAPABILITY_SUBGROUPS_IN_ALL_STAGES (UINT64_C(1) << 21)
#define REGLAZE_CAPABILITY_GEOMETRY (UINT64_C(1) << 22)
#define REGLAZE_CAPABILITY_GEOMETRY_PASSTHROUGH (UINT64_C(1) << 23)
#define REGLAZE_CAPABILITY_GEOMETRY_STREAMS (UINT64_C(1) << 24)
#define REGLAZE_CAPABILITY_LAYER_FROM_VERTEX (UINT64_C(1) << 25)
#define REGLAZE_CAPABILITY_VIEWPORT_MASK (UINT64_C(1) << 26)
#define REGLAZE_CAPABILITY_MULTIPLE_VIEWPORTS (UINT64_C(1) << 27)
#define REGLAZE_CAPABILITY_TRANSFORM_FEEDBACK (UINT64_C(1) << 28)
#define REGLAZE_CAPABILITY_VERTEX_STORES (UINT64_C(1) << 29)
#define REGLAZE_CAPABILITY_NEGATIVE_DEPTH_RANGE (UINT64_C(1) << 30)
#define REGLAZE_CAPABILITY_DEMOTE (UINT64_C(1) << 31)
#define REGLAZE_CAPABILITY_INTERLOCK (UINT64_C(1) << 32)
#define REGLAZE_CAPABILITY_NON_UNIFORM_INDEXING (UINT64_C(1) << 33)
#define REGLAZE_CAPABILITY_FORMATLESS_IMAGE_LOADS (UINT64_C(1) << 34)
#define REGLAZE_CAPABILITY_SCALED_VERTEX_FORMATS (UINT64_C(1) << 35)
#define REGLAZE_CAPABILITY_MIN_LOD (UINT64_C(1) << 36)
#define REGLAZE_CAPABILITY_DRAW_PARAMETERS (UINT64_C(1) << 37)
#define REGLAZE_CAPABILITY_STANDARD_UNIFORM_LAYOUT (UINT64_C(1) << 38)

// Drivers' faults that the output works around.
#define REGLAZE_QUIRK_GATHER_BIAS (1u << 0)
#define REGLAZE_QUIRK_LATE_DEMOTE (1u << 1)
#define REGLAZE_QUIRK_DIVERGENT_BARRIER_HANGS (1u << 2)
#define REGLAZE_QUIRK_BROKEN_CLAMP (1u << 3)
#define REGLAZE_QUIRK_BROKEN_FRONT_FACING (1u << 4)
#define REGLAZE_QUIRK_POSITION_IN_BLOCK (1u << 5)
#define REGLAZE_QUIRK_UNCHECKED_CONSTANT_READS (1u << 6)
#define REGLAZE_QUIRK_OWN_DENORMALS (1u << 7)

// Inexact lowerings that the caller accepts.
#define REGLAZE_APPROXIMATION_FLOAT64_AS_FLOAT32 (1u << 0)
#define REGLAZE_APPROXIMATION_NARROW_WARPS (1u << 1)
#define REGLAZE_APPROXIMATION_SPLIT_ATOMICS64 (1u << 2)
#define REGLAZE_APPROXIMATION_FIRST_VIEWPORT_OF_MASK (1u << 3)

// The optional features that a shader needs.
#define REGLAZE_FEATURE_MANY_UAVS (1u << 0)
#define REGLAZE_FEATURE_DOUBLE_PRECISION (1u << 1)
#define REGLAZE_FEATURE_DOUBLE_EXTENSIONS (1u << 2)
#define REGLAZE_FEATURE_UAV_LOAD_ADDITIONAL_FORMATS (1u << 3)
#define REGLAZE_FEATURE_LOW_PRECISION (1u << 4)
#define REGLAZE_FEATURE_INT64_OPS (1u << 5)
#define REGLAZE_FEATURE_WAVE_OPS (1u << 6)

// How a resource is used.
#define REGLAZE_USAGE_READ (1u << 0)
#define REGLAZE_USAGE_WRITTEN (1u << 1)
#define REGLAZE_USAGE_ATOMIC (1u << 2)
#define REGLAZE_USAGE_COHERENT (1u << 3)
#define REGLAZE_USAGE_BYTES (1u << 4)
#define REGLAZE_USAGE_SHORTS (1u << 5)
#define REGLAZE_USAGE_WORDS (1u << 6)
#define REGLAZE_USAGE_VECTORS (1u << 7)
#define REGLAZE_USAGE_ATOMIC64 (1u << 8)
#define REGLAZE_USAGE_SAMPLED (1u << 9)
#define REGLAZE_USAGE_TEXELS (1u << 10)
#define REGLAZE_USAGE_VARIABLE_OFFSET (1u << 11)

// The outcomes of a comparison.
#define REGLAZE_RELATION_LESS (1u << 0)
#define REGLAZE_RELATION_EQUAL (1u << 1)
#define REGLAZE_RELATION_GREATER (1u << 2)
#define REGLAZE_RELATION_UNORDERED (1u << 3)

// Values that the host gives each invocation.
#define REGLAZE_SYSTEM_VALUE_THREAD_ID (1u << 0)
#define REGLAZE_SYSTEM_VALUE_GROUP_ID (1u << 1)
#define REGLAZE_SYSTEM_VALUE_THREAD_ID_IN_GROUP (1u << 2)
#define REGLAZE_SYSTEM_VALUE_FLAT_THREAD_ID_IN_GROUP (1u << 3)
#define REGLAZE_SYSTEM_VALUE_INVOCATION_ID (1u << 4)
#define REGLAZE_SYSTEM_VALUE_INPUT_VERTICES (1u << 5)
#define REGLAZE_SYSTEM_VALUE_SAMPLE_ID (1u << 6)
#define REGLAZE_SYSTEM_VALUE_SAMPLE_POSITION (1u << 7)
#define REGLAZE_SYSTEM_VALUE_SAMPLE_MASK (1u << 8)
#define REGLAZE_SYSTEM_VALUE_LANE_ID (1u << 9)
#define REGLAZE_SYSTEM_VALUE_BASE_VERTEX (1u << 10)
#define REGLAZE_SYSTEM_VALUE_BASE_INSTANCE (1u << 11)
#define REGLAZE_SYSTEM_VALUE_DRAW_INDEX (1u << 12)
#define REGLAZE_SYSTEM_VALUE_Y_DIRECTION (1u << 13)
#define REGLAZE_SYSTEM_VALUE_ORDERING_TICKET (1u << 14)

// The first word of each attribute. A vector has four words.
#define REGLAZE_ATTRIBUTE_PRIMITIVE_ID 24
#define REGLAZE_ATTRIBUTE_LAYER 25
#define REGLAZE_ATTRIBUTE_VIEWPORT_INDEX 26
#define REGLAZE_ATTRIBUTE_POINT_SIZE 27
#define REGLAZE_ATTRIBUTE_POSITION 28
#define REGLAZE_ATTRIBUTE_GENERIC 32
#define REGLAZE_ATTRIBUTE_COLOR 160
#define REGLAZE_ATTRIBUTE_CLIP_DISTANCE 176
#define REGLAZE_ATTRIBUTE_POINT_COORD 184
#define REGLAZE_ATTRIBUTE_FOG 186
#define REGLAZE_ATTRIBUTE_TESS_COORD 188
#define REGLAZE_ATTRIBUTE_INSTANCE_ID 190
#define REGLAZE_ATTRIBUTE_VERTEX_ID 191
#define REGLAZE_ATTRIBUTE_TEX_COORD 192
#define REGLAZE_ATTRIBUTE_VIEWPORT_MASK 232
#define REGLAZE_ATTRIBUTE_FRONT_FACE 255

// The word of each draw value. docs/pipeline.md describes them.
#define REGLAZE_DRAW_VALUE_RENDER_AREA 0
#define REGLAZE_DRAW_VALUE_RESOLUTION_SCALE 2
#define REGLAZE_DRAW_VALUE_TARGET_SCALE 3
#define REGLAZE_DRAW_VALUE_BASE_VERTEX 4
#define REGLAZE_DRAW_VALUE_BASE_INSTANCE 5
#define REGLAZE_DRAW_VALUE_DRAW_INDEX 6
#define REGLAZE_DRAW_VALUE_SCALE_FLAGS 8
#define REGLAZE_DRAW_VALUE_COUNT 32

// The most modules that one pipeline has.
#define REGLAZE_MAX_MODULES 5

// SPIR-V for Vulkan.
#define REGLAZE_TARGET_SPIRV 1

// A DXIL container for Direct3D 12.
#define REGLAZE_TARGET_DXIL 2

// How a call ended. `reglaze_error_message` says more.
typedef enum {
    // It succeeded.
    REGLAZE_STATUS_OK = 0,
    // A required pointer is null, or a number is none of its type's constants.
    REGLAZE_STATUS_INVALID_ARGUMENT = 1,
    // The guest's bytes are no program.
    REGLAZE_STATUS_INVALID_SHADER = 2,
    // The program does something that has no meaning on a host.
    REGLAZE_STATUS_UNSUPPORTED = 3,
    // The guest state had no answer to a question that has no safe default.
    REGLAZE_STATUS_MISSING_GUEST_STATE = 4,
    // A recording is damaged, is of another version, or lacks an answer. Drop it.
    REGLAZE_STATUS_INVALID_RECORDING = 5,
    // The shader needs something that the host lacks.
    REGLAZE_STATUS_HOST_LACKS = 6,
    // The host description or pipeline state contradicts itself or the shaders.
    REGLAZE_STATUS_INVALID_STATE = 7,
    // The shader is past a stated limit.
    REGLAZE_STATUS_LIMIT = 8,
    // reglaze has a bug. The compiler can still be used.
    REGLAZE_STATUS_INTERNAL = 9,
} ReglazeStatus;

// What kind of descriptor a resource needs. Resources are placed in this order, each sampler after its texture.
enum ReglazeResourceKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A guest constant buffer.
    REGLAZE_RESOURCE_KIND_CONSTANT_BUFFER,
    // A range of guest memory. Bind it from its address rounded down to the host's `storage_alignment`.
    REGLAZE_RESOURCE_KIND_STORAGE_BUFFER,
    // A texel buffer that is read as a texture.
    REGLAZE_RESOURCE_KIND_TEXTURE_BUFFER,
    // A texel buffer that is used as an image.
    REGLAZE_RESOURCE_KIND_IMAGE_BUFFER,
    // A texture and its sampler in one descriptor.
    REGLAZE_RESOURCE_KIND_COMBINED_TEXTURE,
    // A texture without its sampler.
    REGLAZE_RESOURCE_KIND_TEXTURE,
    // The sampler of the texture before it.
    REGLAZE_RESOURCE_KIND_SAMPLER,
    // A storage image.
    REGLAZE_RESOURCE_KIND_IMAGE,
    // The words of `REGLAZE_DRAW_VALUE_*`, as a constant buffer.
    REGLAZE_RESOURCE_KIND_DRAW_VALUES,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ReglazeResourceKind ReglazeResourceKind;
#else
typedef uint8_t ReglazeResourceKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Translates and emits shaders. It holds memory to work in and the last error, so keep one for each thread.
typedef struct ReglazeCompiler ReglazeCompiler;

// One program's code, and every answer that its translation got.
typedef struct ReglazeRecording ReglazeRecording;

// A translated program. It suits any host and pipeline.
typedef struct ReglazeShader ReglazeShader;

// One of `REGLAZE_STAGE_*`.
typedef uint32_t ReglazeStage;

// A part of a texture handle: `(word & mask) << shift` of a word in a constant buffer.
typedef struct {
    // The constant buffer.
    uint8_t slot;
    // How far the bits move left: less than 32.
    uint8_t shift;
    // Where the word lies, in bytes.
    uint16_t offset;
    // The bits that count.
    uint32_t mask;
} ReglazeHandleWord;

// Where the guest keeps a handle: the OR of two parts and `fixed`. Bits 0 to 19 name the texture, and the rest
// the sampler. If the handle has one part, the second has the same address and a mask of 0.
typedef struct {
    // The parts.
    ReglazeHandleWord words[2];
    // Bits that the program itself holds.
    uint32_t fixed;
} ReglazeHandle;

// One of `REGLAZE_TEXTURE_TYPE_*`, or 0 for an unknown one.
typedef uint8_t ReglazeTextureType;

// One of `REGLAZE_COMPONENT_TYPE_*`.
typedef uint8_t ReglazeComponentType;

// One of `REGLAZE_IMAGE_FORMAT_*`, or 0 for none.
typedef uint8_t ReglazeImageFormat;

// What a texture descriptor says that instructions don't.
typedef struct {
    // Its shape.
    ReglazeTextureType shape;
    // What its texels are.
    ReglazeComponentType component;
    // Its format, if a storage image can have it.
    ReglazeImageFormat format;
} ReglazeTextureState;

// The part of a compute launch that shapes the program.
typedef struct {
    // The threads of a group, in x, y and z.
    uint32_t workgroup_size[3];
    // Each group's shared memory in bytes.
    uint32_t shared_memory_size;
    // Each thread's local memory in bytes.
    uint32_t local_memory_size;
} ReglazeLaunch;

// The number of entries in the guest's descriptor pools.
typedef struct {
    // Textures and images.
    uint32_t textures;
    // Samplers.
    uint32_t samplers;
    // Whether the guest is in the mode in which a handle's texture number picks its sampler too.
    bool shared_index;
} ReglazePoolSizes;

// One guest program and the state around it. Only the code is required: a null pointer gives the default.
typedef struct {
    // The program, if it lies in one piece. Outside compute it starts with its 0x50-byte header.
    const uint8_t *code;
    // The bytes that can be read at `code`. They may go on past the program's end.
    size_t code_size;
    // The first argument of each callback.
    void *user;
    // In place of `code`: copies up to `size` bytes of the program from `offset` on, and returns how many. Fewer
    // than `size` means that there are no more.
    size_t (*read_code)(void *user, size_t offset, uint8_t *buffer, size_t size);
    // Reads the word at a byte offset of a constant buffer, or returns false if it is not known.
    bool (*constant_word)(void *user, uint32_t slot, uint32_t offset, uint32_t *word);
    // Gives the bytes bound to a constant slot, or returns false if that is not known.
    bool (*constant_buffer_size)(void *user, uint32_t slot, uint32_t *size);
    // Describes the texture or image behind a handle, or returns false to go by the instruction alone.
    bool (*texture)(void *user, const ReglazeHandle *handle, ReglazeTextureState *state);
    // Where the program starts in the code segment, for absolute jumps and calls.
    const uint32_t *code_address;
    // How a compute program is launched.
    const ReglazeLaunch *launch;
    // The sizes of the descriptor pools, for handles that can't be traced to a constant buffer.
    const ReglazePoolSizes *pool_sizes;
    // Eight words, with a set bit for each attribute word that a passthrough geometry program hands on.
    const uint32_t *passthrough;
    // The constant slot of bound textures' handles: 2 under NVN, and 0 under deko3d.
    uint8_t texture_handle_slot;
} ReglazeGuest;

// One of `REGLAZE_TARGET_*`.
typedef uint8_t ReglazeTarget;

// The API and device that the output is for. Start from a preset, and change what differs.
typedef struct {
    // The form of the output.
    ReglazeTarget target;
    // The minor version of SPIR-V (3 to 6), or of the highest shader model that may be used (0 to 8).
    uint8_t minor_version;
    // The `REGLAZE_CAPABILITY_*` that the device offers and the renderer has enabled.
    uint64_t capabilities;
    // The `REGLAZE_QUIRK_*` of its driver.
    uint32_t quirks;
    // The `REGLAZE_APPROXIMATION_*` that may be used.
    uint32_t approximations;
    // The fewest lanes that a subgroup can have.
    uint32_t min_subgroup_size;
    // The most lanes that a subgroup can have.
    uint32_t max_subgroup_size;
    // What the offset of a storage buffer's binding must be a multiple of: a power of two.
    uint32_t storage_alignment;
    // The most shared memory that a group can have, in bytes.
    uint32_t max_shared_memory;
    // The number of clip distances.
    uint32_t max_clip_distances;
} ReglazeHost;

// One of `REGLAZE_ATTRIBUTE_TYPE_*`.
typedef uint8_t ReglazeAttributeType;

// One buffer of transform feedback.
typedef struct {
    // The `REGLAZE_ATTRIBUTE_*` word of each word of a vertex. Other numbers leave a gap.
    const uint8_t *words;
    // Their number, or 0 if the buffer is not used.
    size_t word_count;
    // The distance between vertices in bytes.
    uint32_t stride;
    // The vertex stream that it records.
    uint8_t stream;
} ReglazeFeedbackBuffer;

// One of `REGLAZE_DRAW_PARAMETER_*`.
typedef uint8_t ReglazeDrawParameter;

// A constant word to replace with a value of the host's draw.
typedef struct {
    // The constant buffer.
    uint8_t slot;
    // What the word holds.
    ReglazeDrawParameter parameter;
    // Where it lies, in bytes.
    uint16_t offset;
} ReglazeReplacement;

// One of `REGLAZE_DOMAIN_*`.
typedef uint8_t ReglazeDomain;

// One of `REGLAZE_SPACING_*`.
typedef uint8_t ReglazeSpacing;

// The tessellator's state.
typedef struct {
    // What it subdivides.
    ReglazeDomain domain;
    // How it divides an edge.
    ReglazeSpacing spacing;
    // Whether its triangles wind clockwise, in a domain whose origin is at the lower left.
    bool clockwise;
    // Whether it makes points.
    bool point_mode;
} ReglazeTessellation;

// Discards each fragment for which `alpha relation reference` does not hold, in target 0.
typedef struct {
    // Whether the test is on.
    bool enabled;
    // The `REGLAZE_RELATION_*` for which a fragment passes.
    uint8_t relation;
    // What alpha is compared with.
    float reference;
} ReglazeAlphaTest;

// One of `REGLAZE_INPUT_TOPOLOGY_*`.
typedef uint8_t ReglazeInputTopology;

// The state of a pipeline. One value serves all its stages, and all zeros changes nothing in a shader.
typedef struct {
    // The type of each generic vertex attribute.
    ReglazeAttributeType attribute_types[32];
    // What each colour target holds.
    ReglazeComponentType target_types[8];
    // The buffers of transform feedback.
    ReglazeFeedbackBuffer transform_feedback[4];
    // Constant words to replace with the host's values, as an indirect draw needs.
    const ReglazeReplacement *draw_parameters;
    // Their number.
    size_t draw_parameter_count;
    // The tessellator's state.
    ReglazeTessellation tessellation;
    // The vertices of each patch that is drawn. 0 stands for the most, 32.
    uint32_t patch_vertices;
    // The alpha test.
    ReglazeAlphaTest alpha_test;
    // The size of points, with `has_point_size`.
    float point_size;
    // Whether the guest fixes the size of points.
    bool has_point_size;
    // The primitives that reach the geometry shader, or without one the rasterizer.
    ReglazeInputTopology input_topology;
    // Whether the guest's clip space has z from -w to w, and not from 0.
    bool negative_depth_range;
    // Whether positions are in pixels, with the viewport transform off.
    bool viewport_transform_off;
    // Whether to negate y in clip space, for a host whose viewport cannot run in the direction of the guest's.
    bool flip_y;
    // Whether alpha to coverage is on with dithering, in a target of one sample.
    bool dither_alpha_to_coverage;
    // Whether the renderer draws each of the guest's quads as two triangles, which share a primitive ID.
    bool quads_as_triangles;
    // Whether window y counts from the opposite edge.
    bool y_negate;
    // Whether depth and stencil tests come before the fragment shader.
    bool early_depth;
    // Whether colour outputs 0 and 1 are the two sources of target 0's blend.
    bool dual_source_blend;
    // Whether targets and textures may be larger than the guest believes.
    bool resolution_scaling;
} ReglazePipelineState;

// What passes from one stage to the next. Both are emitted with the same value.
typedef struct {
    // Whether the other fields count. If not, every input that is read or output that is written is declared.
    bool is_known;
    // The set of attributes that are passed. Other outputs are dropped, and other inputs read as (0, 0, 0, 1).
    uint32_t attributes[8];
    // One bit for each generic patch vector that is passed.
    uint32_t patches;
    // The vertices of each patch, between the two tessellation stages.
    uint32_t patch_vertices;
    // Whether a geometry stage hands the rasterizer a square for each point, as Direct3D needs.
    bool points_as_squares;
} ReglazeVaryings;

// A stage's place in its pipeline.
typedef struct {
    // What comes from the stage before.
    ReglazeVaryings inputs;
    // What goes to the stage after.
    ReglazeVaryings outputs;
    // Whether a vertex, evaluation or geometry shader is the last stage before the rasterizer.
    bool feeds_rasterizer;
} ReglazeLinkage;

// A descriptor set and binding number in Vulkan, or a register space and register in Direct3D.
typedef struct {
    // The set or space.
    uint32_t set;
    // The binding number or first register.
    uint32_t number;
} ReglazeBinding;

// Which of the guest's descriptors a resource stands for.
typedef struct {
    // Where the handle lies. That of element `i` of an array lies `i * stride` bytes further.
    ReglazeHandle handle;
    // The distance between the handles of an array, in bytes.
    uint16_t stride;
    // Whether they are the guest's whole pool, and there is no handle.
    bool is_pool;
} ReglazeSource;

// All that a renderer needs to bind one resource. Fields that belong to other kinds are 0.
typedef struct {
    // The kind of descriptor.
    ReglazeResourceKind kind;
    // Its class of register in Direct3D: 'b', 't', 'u' or 's'.
    char register_class;
    // A constant buffer's slot, or the slot that holds a storage buffer's address.
    uint8_t slot;
    // Where in that slot a storage buffer's 64-bit address lies. Its 32-bit size follows.
    uint16_t offset;
    // Where it is bound.
    ReglazeBinding binding;
    // The number of descriptors.
    uint32_t count;
    // How many bytes of a constant buffer the shader can read.
    uint32_t size;
    // Which of the guest's textures, samplers or images to bind.
    ReglazeSource source;
    // `REGLAZE_USAGE_*`.
    uint16_t usage;
    // The resource's number among the shader's storage buffers, textures or images.
    uint16_t index;
    // The shape of a texture or image, what its texels are, and the format that an image's view must have.
    ReglazeTextureState view;
    // Whether a texture is sampled with a depth comparison.
    bool depth_compare;
    // Whether a constant buffer is read at a computed offset.
    bool is_indexed;
} ReglazeResource;

// A binding model. All zeros is yuzu's: set 0, with numbers that run on from each resource and stage to the next.
typedef struct {
    // The first argument of `bind`.
    void *user;
    // Places one resource, whose `binding` is not set yet. In Direct3D it takes up `count` registers.
    ReglazeBinding (*bind)(void *user, ReglazeStage stage, const ReglazeResource *resource);
    // Without `bind`, what the next resource gets. Emitting moves it on.
    ReglazeBinding next;
    // For each stage, the offset in bytes of the draw values in Vulkan's push constants.
    uint32_t push_constant_offsets[6];
    // Whether the draw values are bound as a buffer instead. In Direct3D they always are.
    bool draw_values_in_buffer;
    // Whether samplers are bound apart from textures. In Direct3D and for pools they always are.
    bool separate_samplers;
} ReglazeBindings;

// A texture or image whose texels a shader counts, under resolution scaling. Others can be scaled freely.
typedef struct {
    // The texture or image, or an array of them.
    ReglazeSource source;
    // The number of elements.
    uint32_t count;
    // Whether it may be scaled, if the renderer then sets its bit. If not, it must keep the guest's size.
    bool may_be_scaled;
    // The word of the draw values that has the bit.
    uint8_t word;
    // The bit for element 0. The other elements follow.
    uint8_t first_bit;
} ReglazeScaling;

// One `D3D12_SO_DECLARATION_ENTRY`.
typedef struct {
    // The semantic's name, or "" for a gap, which Direct3D takes as a null name.
    char semantic_name[32];
    // The semantic's index.
    uint32_t semantic_index;
    // The geometry stream.
    uint8_t stream;
    // The first component to record.
    uint8_t start_component;
    // The number of components.
    uint8_t component_count;
    // The buffer.
    uint8_t output_slot;
} ReglazeStreamOutputEntry;

// One of `REGLAZE_INTERPOLATION_*`, or 0 for an input that is not read.
typedef uint8_t ReglazeInterpolation;

// What a shader's live code uses, apart from its resources. A set of attributes has one bit for each
// `REGLAZE_ATTRIBUTE_*` word, lowest first.
typedef struct {
    // The stage.
    ReglazeStage stage;
    // The `REGLAZE_FEATURE_*` that it needs.
    uint32_t features;
    // The input attributes that it loads.
    uint32_t loads[8];
    // The output attributes that it stores.
    uint32_t stores[8];
    // The output attributes that it loads back.
    uint32_t loads_outputs[8];
    // One bit for each generic patch vector that is read or written.
    uint32_t uses_patches;
    // The `REGLAZE_SYSTEM_VALUE_*` that it reads.
    uint32_t system_values;
    // One bit for each `REGLAZE_DRAW_VALUE_*` word that it reads.
    uint32_t draw_values;
    // The bytes of local memory.
    uint32_t local_memory_size;
    // The bytes of shared memory.
    uint32_t shared_memory_size;
    // The `REGLAZE_USAGE_*` of guest memory through addresses that lead to no one storage buffer.
    uint16_t global_memory;
    // The interpolation of each generic input of a fragment shader.
    ReglazeInterpolation interpolation[32];
    // One bit for each component that it stores, of each colour target.
    uint8_t stores_color[8];
    // One bit for each clip distance that it stores.
    uint8_t stores_clip_distances;
    // One bit for each vertex stream that it emits to.
    uint8_t streams;
    // Whether it stores the layer.
    bool stores_layer;
    // Whether it stores the fragment's depth.
    bool stores_depth;
    // Whether it stores the sample mask.
    bool stores_sample_mask;
    // Whether it loads attributes by a computed index.
    bool loads_indexed_attributes;
    // Whether it stores attributes by a computed index.
    bool stores_indexed_attributes;
    // Each outer tessellation level that is stored: left, top, right, bottom.
    bool stores_tess_level_outer[4];
    // Each inner tessellation level that is stored: U, V.
    bool stores_tess_level_inner[2];
    // Each outer tessellation level that is loaded.
    bool loads_tess_level_outer[4];
    // Each inner tessellation level that is loaded.
    bool loads_tess_level_inner[2];
    // Each coordinate of the evaluation point that is loaded: U, V.
    bool loads_tess_coord[2];
    // Whether it reads the invocation ID.
    bool uses_invocation_id;
} ReglazeInfo;

// A shader in the host's form. It is read-only, and its arrays live as long as it does.
typedef struct {
    // The SPIR-V module or DXIL container.
    const uint32_t *words;
    // Its size in words.
    size_t word_count;
    // What to bind, in the order in which it was placed.
    const ReglazeResource *resources;
    // The number of resources.
    size_t resource_count;
    // The textures and images that resolution scaling concerns.
    const ReglazeScaling *scaling;
    // Their number.
    size_t scaling_count;
    // The transform feedback that it writes, with each attribute where the host has it.
    ReglazeFeedbackBuffer feedback[4];
    // For DXIL, the declaration that records that feedback. The strides are those of `feedback`.
    const ReglazeStreamOutputEntry *stream_output;
    // The number of its entries.
    size_t stream_output_count;
    // What else it uses.
    ReglazeInfo info;
    // Whether it reads the draw values from push constants.
    bool uses_push_constants;
    // Where in the push constants they start, in bytes.
    uint32_t push_constant_offset;
} ReglazeModule;

// The modules of one pipeline, in the order in which they run. Free each one.
typedef struct {
    // The modules. Those past `count` are null.
    ReglazeModule *modules[REGLAZE_MAX_MODULES];
    // Their number.
    size_t count;
} ReglazePipeline;

// What a renderer knows of its Vulkan device. Numbers have the values that Vulkan gives them.
typedef struct {
    // The names of the extensions and features that are enabled, and of the float controls that are true, such as
    // "shaderInt64". Names that don't matter are ignored.
    const char *const *enabled;
    // Their number.
    size_t enabled_count;
    // The lower of the instance's and the device's `apiVersion`.
    uint32_t api_version;
    // `driverID`, or 0 if the device does not give one.
    uint32_t driver_id;
    // The subgroup properties' `supportedStages`.
    uint32_t subgroup_stages;
    // The subgroup properties' `supportedOperations`.
    uint32_t subgroup_operations;
    // `minSubgroupSize`, or `subgroupSize` where that is fixed.
    uint32_t min_subgroup_size;
    // `maxSubgroupSize`, or `subgroupSize` where that is fixed.
    uint32_t max_subgroup_size;
    // The limit `minStorageBufferOffsetAlignment`.
    uint32_t min_storage_buffer_offset_alignment;
    // The limit `maxComputeSharedMemorySize`.
    uint32_t max_compute_shared_memory_size;
    // The limit `maxClipDistances`.
    uint32_t max_clip_distances;
    // Whether `denormBehaviorIndependence` is `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL`.
    bool independent_denormals;
    // Whether vertex buffers can have the `USCALED` and `SSCALED` formats.
    bool scaled_vertex_formats;
} ReglazeVulkanDevice;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes a compiler.
ReglazeCompiler *reglaze_compiler_new(void);

// Frees a compiler. What it has made stays valid.
void reglaze_compiler_free(ReglazeCompiler *compiler);

// Why the compiler's last call failed, or "" if it succeeded. The text lives until its next call.
const char *reglaze_error_message(const ReglazeCompiler *compiler);

// The library's version, which `REGLAZE_VERSION` gives for the header.
const char *reglaze_version(void);

// Translates the Maxwell program of `guest`.
ReglazeStatus reglaze_translate(ReglazeCompiler *compiler,
                                ReglazeStage stage,
                                const ReglazeGuest *guest,
                                ReglazeShader **shader);

// Joins the two programs of a vertex stage, VertexA and VertexB, into one shader.
ReglazeStatus reglaze_merge_vertex_shaders(ReglazeCompiler *compiler,
                                           const ReglazeShader *a,
                                           const ReglazeShader *b,
                                           ReglazeShader **shader);

// Makes a geometry shader that hands on all that it is passed: the stage that `reglaze_link` adds.
ReglazeStatus reglaze_passthrough_shader(ReglazeCompiler *compiler, ReglazeShader **shader);

// The bytes of guest code up to the furthest instruction that the shader can reach, header included.
size_t reglaze_shader_code_size(const ReglazeShader *shader);

// Frees a shader. Its modules stay valid.
void reglaze_shader_free(ReglazeShader *shader);

// Emits one stage. `state`, `linkage` and `bindings` may be null, for the default state, a stage on its own, and
// numbers from 0.
ReglazeStatus reglaze_emit(ReglazeCompiler *compiler,
                           const ReglazeShader *shader,
                           const ReglazeHost *host,
                           const ReglazePipelineState *state,
                           const ReglazeLinkage *linkage,
                           ReglazeBindings *bindings,
                           ReglazeModule **module);

// Emits the `count` stages of one pipeline, given in the order in which they run. Each passes on only what the
// next one reads. A geometry stage is added where the host needs one, so go by each module's `info.stage`.
// `state` and `bindings` may be null.
ReglazeStatus reglaze_link(ReglazeCompiler *compiler,
                           const ReglazeShader *const *shaders,
                           size_t count,
                           const ReglazeHost *host,
                           const ReglazePipelineState *state,
                           ReglazeBindings *bindings,
                           ReglazePipeline *pipeline);

// Fills in `host` from a preset: "baseline", "mobile", "desktop" or "d3d12". Returns false for another name.
bool reglaze_host_preset(const char *name, ReglazeHost *host);

// Fills in `host` from a Vulkan device, with its driver's known quirks and no approximations.
ReglazeStatus reglaze_host_from_vulkan(ReglazeCompiler *compiler,
                                       const ReglazeVulkanDevice *device,
                                       ReglazeHost *host);

// Frees a module.
void reglaze_module_free(ReglazeModule *module);

// Translates as `reglaze_translate` does, and also gives what was asked of `guest`.
ReglazeStatus reglaze_record(ReglazeCompiler *compiler,
                             ReglazeStage stage,
                             const ReglazeGuest *guest,
                             ReglazeShader **shader,
                             ReglazeRecording **recording);

// Translates a recorded program again, with no game running.
ReglazeStatus reglaze_replay(ReglazeCompiler *compiler,
                             const ReglazeRecording *recording,
                             ReglazeShader **shader);

// Whether `guest` gives the recorded answers, and with `compare_code` has the recorded code too.
// It allocates nothing, and is false for an invalid argument.
bool reglaze_recording_holds(const ReglazeRecording *recording, const ReglazeGuest *guest, bool compare_code);

// The recording as `*size` bytes, which live as long as it does. They have a version, but no checksum.
const uint8_t *reglaze_recording_bytes(const ReglazeRecording *recording, size_t *size);

// Reads what `reglaze_recording_bytes` gave.
ReglazeStatus reglaze_recording_parse(ReglazeCompiler *compiler,
                                      const uint8_t *bytes,
                                      size_t size,
                                      ReglazeRecording **recording);

// Frees a recording.
void reglaze_recording_free(ReglazeRecording *recording);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* REGLAZE_H */
