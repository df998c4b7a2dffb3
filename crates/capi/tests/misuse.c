/* Calls the API from plain C with null pointers and numbers out of range. */

#include <reglaze.h>

#include <stdio.h>
#include <string.h>

#define EXPECT(condition) \
    if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, reglaze_error_message(compiler)), 1

#define REFUSED(call, text) \
    EXPECT((call) == REGLAZE_STATUS_INVALID_ARGUMENT && strstr(reglaze_error_message(compiler), text))

int main(void) {
    /* A scheduling word, and EXIT. */
    static const uint64_t code[] = {0, UINT64_C(0xe30000000007000f)};
    ReglazeCompiler *compiler = reglaze_compiler_new();
    ReglazeGuest guest = {0};
    ReglazePipelineState state = {0};
    ReglazeHost host, zeros = {0};
    ReglazeShader *shader;
    const ReglazeShader *shaders[2];
    ReglazeModule *module;
    ReglazeRecording *recording;
    ReglazePipeline pipeline;
    size_t size = 1;

    EXPECT(strcmp(reglaze_version(), REGLAZE_VERSION) == 0);
    guest.code = (const uint8_t *)code;
    guest.code_size = sizeof code;
    EXPECT(reglaze_translate(NULL, REGLAZE_STAGE_COMPUTE, &guest, &shader) == REGLAZE_STATUS_INVALID_ARGUMENT);
    EXPECT(shader == NULL && strstr(reglaze_error_message(NULL), "compiler"));
    REFUSED(reglaze_translate(compiler, 6, &guest, &shader), "ReglazeStage");
    REFUSED(reglaze_translate(compiler, REGLAZE_STAGE_COMPUTE, NULL, &shader), "guest");
    REFUSED(reglaze_translate(compiler, REGLAZE_STAGE_COMPUTE, &guest, NULL), "shader");
    REFUSED(reglaze_record(compiler, REGLAZE_STAGE_COMPUTE, &guest, &shader, NULL), "recording");
    REFUSED(reglaze_replay(compiler, NULL, &shader), "recording");
    REFUSED(reglaze_recording_parse(compiler, NULL, 4, &recording), "bytes");
    EXPECT(!reglaze_recording_holds(NULL, &guest, true) && !reglaze_recording_bytes(NULL, &size) && size == 0);

    EXPECT(reglaze_translate(compiler, REGLAZE_STAGE_COMPUTE, &guest, &shader) == REGLAZE_STATUS_OK);
    EXPECT(reglaze_shader_code_size(shader) == sizeof code && reglaze_host_preset("desktop", &host));
    REFUSED(reglaze_emit(compiler, NULL, &host, NULL, NULL, NULL, &module), "shader");
    REFUSED(reglaze_emit(compiler, shader, NULL, NULL, NULL, NULL, &module), "host");
    REFUSED(reglaze_emit(compiler, shader, &zeros, NULL, NULL, NULL, &module), "ReglazeTarget");
    state.attribute_types[31] = 99;
    REFUSED(reglaze_emit(compiler, shader, &host, &state, NULL, NULL, &module), "ReglazeAttributeType");
    host.quirks = 1u << 31;
    REFUSED(reglaze_emit(compiler, shader, &host, NULL, NULL, NULL, &module), "quirks");
    host.quirks = 0;

    shaders[0] = shader;
    shaders[1] = NULL;
    REFUSED(reglaze_link(compiler, shaders, 2, &host, NULL, NULL, &pipeline), "shaders");
    shaders[1] = shader;
    EXPECT(reglaze_link(compiler, shaders, 2, &host, NULL, NULL, &pipeline) == REGLAZE_STATUS_INVALID_STATE);
    EXPECT(pipeline.count == 0 && pipeline.modules[0] == NULL);

    /* A module outlives its shader and its compiler. */
    EXPECT(reglaze_link(compiler, shaders, 1, &host, NULL, NULL, &pipeline) == REGLAZE_STATUS_OK);
    reglaze_shader_free(shader);
    reglaze_compiler_free(compiler);
    compiler = NULL;
    module = pipeline.modules[0];
    EXPECT(module->words[0] == 0x07230203 && module->info.stage == REGLAZE_STAGE_COMPUTE);
    reglaze_module_free(module);

    reglaze_compiler_free(NULL);
    reglaze_shader_free(NULL);
    reglaze_module_free(NULL);
    reglaze_recording_free(NULL);
    return 0;
}
