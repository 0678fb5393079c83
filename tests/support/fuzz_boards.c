/* The readers of circuit boards, as far as the merged copper. Declared in fuzz_targets.h. */
#include "tests/support/fuzz_targets.h"

#include "common/files.h"
#include "parser/import/board/artwork.h"
#include "parser/import/board/fabrication.h"
#include "parser/import/board/kicad.h"

#include <math.h>

#define TEXT(words) ((koshi_text){.data = (char *)(words), .length = sizeof(words) - 1})

static const char GERBER[] = "%TF.FileFunction,Copper,L1,Top*%\n%FSLAX23Y23*%\n%MOMM*%\n"
                             "%AMA*0 note*$3=$1x(1+1)/$2*21,1,$3,1,3,0,90*1,0,0.5,0,3*7,0,0,4,2,0.3,45*"
                             "4,1,3,0,0,2,0,0,2,0,0,18*20,1,1,5,0,8,0,0*5,1,6,0,0,1,0*6,0,0,3,0.2,0.2,2,0.1,4,0*%\n"
                             "%ADD10A,3X2*%%ADD11C,1X0.2*%%ADD12R,1X2*%%ADD13P,2X5X10*%\n"
                             "%ABD20*%D13*X3000Y0D03*%AB*%%LMX*%%LR90*%%LS2*%D20*X0Y0D03*\n"
                             "%TO.P,J1,1*%D10*X9000D03*%TD*%D12*X0Y0D02*X3000Y4000D01*\n"
                             "%SRX2Y2I2J5*%D11*G75*X2000Y0D02*G03X0Y2000I-2000J0D01*%SR*%\n"
                             "%LPC*%G36*X0Y0D02*G01X4000D01*G74*G02X2000Y2000I2000J0D01*G37*M02*\n";
static const char DRILL[] =
    "M48\n; #@! TF.FileFunction,Plated,1,2,PTH\n;FILE_FORMAT=3:3\nMETRIC,TZ,000.000\nT1C0.5\n%\n"
    "G90\nT1\nX1.0Y2.0\nR2X1000\nX1.0Y1.0G85X2.0\nG00X0Y0\nM15\nG01X1.0\nG02X2.0Y1.0A1.0\nM16\nM30\n";

static koshi_status merge(koshi_arena *arena, const koshi_design *design) {
    const koshi_xy everywhere[2] = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    return koshi_make_artwork(arena, arena, design, everywhere, &(koshi_artwork){0});
}

koshi_status fuzz_read_kicad(koshi_arena *arena, const koshi_text *bytes) {
    koshi_design design;
    KOSHI_TRY(koshi_read_kicad(arena, "a.kicad_pcb", bytes, &design));
    return merge(arena, &design);
}

static koshi_status read_pair(koshi_arena *arena, koshi_text gerber, koshi_text drill) {
    koshi_member members[] = {{"a.gtl", "a.gtl", gerber}, {"a.drl", "a.drl", drill}};
    koshi_design design;
    KOSHI_TRY(koshi_read_fabrication(arena, &(koshi_bundle){KOSHI_FOLDER, {members, 2}}, NULL,
                                     (koshi_position){"model.yaml", 1, 1}, &design));
    return merge(arena, &design);
}

koshi_status fuzz_read_gerber(koshi_arena *arena, const koshi_text *bytes) {
    return read_pair(arena, *bytes, TEXT("M48\nM30\n"));
}

koshi_status fuzz_read_drill(koshi_arena *arena, const koshi_text *bytes) {
    return read_pair(arena, TEXT("%FSLAX23Y23*%%MOMM*%%ADD10R,9X9*%D10*D03*M02*"), *bytes);
}

koshi_status fuzz_seed_kicad(koshi_arena *arena, fuzz_inputs *out) {
    koshi_text bytes;
    KOSHI_TRY(koshi_read_file(arena, "examples/board/inverted_f.kicad_pcb", 1 << 20, KOSHI_NOWHERE, &bytes));
    KOSHI_APPEND(arena, out->items, out->count, bytes);
    return KOSHI_OK;
}

koshi_status fuzz_seed_gerber(koshi_arena *arena, fuzz_inputs *out) {
    KOSHI_APPEND(arena, out->items, out->count, TEXT(GERBER));
    return KOSHI_OK;
}

koshi_status fuzz_seed_drill(koshi_arena *arena, fuzz_inputs *out) {
    KOSHI_APPEND(arena, out->items, out->count, TEXT(DRILL));
    return KOSHI_OK;
}
