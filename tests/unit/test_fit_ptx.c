/* The emulator cannot run PTX. Where the CUDA Toolkit is at hand, its assembler at least judges what ptx.c writes. */
#include "common/process.h"
#include "kernels/fit/ptx.h"
#include "tests/support/fits.h"
#include "tests/support/testing.h"

#include <stdlib.h>

DEFINE_TEST(every_operation_assembles_in_every_kernel) {
    koshi_text model = {&test_arena};
    for (koshi_operation operation = 0; operation < KOSHI_OP_CONSTANT; operation++)
        koshi_append(&model, " + %s", test_formula_using(operation));
    for (int variant = 0; variant < 6; variant++) {
        const koshi_fit_plan *plan =
            &test_fit_problem("data: {generate: {x: [0.3, 0.5], y: x}}\nmodel: %s\nunknowns: {a: 0.7, b: 0.6}\nmethod: "
                              "nelder_mead\nprecision: %s",
                              variant < 2 ? model.data : "a * x + b", koshi_fit_precision_names[variant % 2])
                 ->plan;
        koshi_text text = {&test_arena};
        koshi_fit_write_module(&text, plan, (koshi_fit_shape)(variant / 2));
        char output[2000];
        const char *const command[] = {"ptxas", "-O0", "-arch=sm_75", "-Werror", "-o", "/dev/null", "-", NULL};
        const int status = strstr(text.data, ".entry")
                               ? koshi_run_program(command, ".", text.data, output, sizeof output)
                               : KOSHI_PROGRAM_MISSING;
        if (status == KOSHI_PROGRAM_MISSING) {
            print_message("skipped: built without CUDA, or ptxas is not on the PATH\n");
            skip();
        }
        if (status != 0)
            test_fail(__FILE__, __LINE__, "%s", output);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_operation_assembles_in_every_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
