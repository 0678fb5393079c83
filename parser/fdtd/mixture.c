/* Finds the finest bins that the spare ids can hold, and gives the samples of each the id of their mean. Declared in
 * paint.h. */
#include "parser/fdtd/mixture.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "parser/fdtd/paint.h"

#include <math.h>
#include <string.h>

enum { SPARE_IDS = 8 /* kept back for periodic seams */ };

/* Blends of the same materials whose responses agree to one part in `resolution` share a bin. */
typedef struct {
    uint8_t material[KOSHI_BLEND_PARTS];
    int size, angle;
} bin_key;

typedef struct {
    double resolution;
    int field, spare; /* ids */
} trial;

static double coarser(double resolution) {
    return resolution * (resolution > 2000 ? 0.1 : 0.8);
}

/* Past some point coarser bins do not help, and the last of them must share ids. */
static bool is_too_fine(const trial *t, const koshi_catalogue *bins) {
    return (int)bins->count > t->spare && t->resolution >= 2;
}

/* In fixed point, so that the order of its terms changes no bit: 2^-128ths, 2^-64ths and units. */
typedef struct {
    uint64_t digits[3];
} exact_sum;

typedef struct {
    exact_sum weight[KOSHI_BLEND_PARTS];
    int64_t members;
} tally;

static exact_sum exactly(float weight, uint32_t times) {
    uint32_t bits;
    memcpy(&bits, &weight, sizeof bits);
    const int place = koshi_min((int)(bits >> 23 & 0xff) - 150 + 128, 191); /* of the mantissa's last bit */
    const uint64_t product = (uint64_t)((bits & 0x7fffff) | 0x800000) * times;
    if (place < 0)
        return (exact_sum){{product >> -place}};
    const uint64_t low = product << place % 64, high = product >> 1 >> (63 - place % 64);
    return place < 64    ? (exact_sum){{low, high, 0}}
           : place < 128 ? (exact_sum){{0, low, high}}
                         : (exact_sum){{0, 0, low}};
}

static void add_to(exact_sum *sum, exact_sum term) {
    for (int d = 0, carry = 0; d < 3; d++) {
        const uint64_t before = sum->digits[d];
        sum->digits[d] += term.digits[d] + (uint64_t)carry;
        carry = carry ? sum->digits[d] <= before : sum->digits[d] < before;
    }
}

static double value_of(const exact_sum *sum) {
    return (double)sum->digits[0] * 0x1p-128 + (double)sum->digits[1] * 0x1p-64 + (double)sum->digits[2];
}

/* Gives up once there are too many bins, which for a resolution that is far too fine is almost at once. */
static koshi_status bin_mixes(koshi_canvas *canvas, const trial *t) {
    koshi_mixture *mixture = canvas->mixture;
    koshi_queue *bins = &mixture->bins;
    *bins = (koshi_queue){{&canvas->scratch, sizeof(bin_key)}};
    for (int64_t c = 0; c < mixture->column_count; c++)
        for (uint32_t m = 0; m < mixture->columns[c].mix_count && !is_too_fine(t, &bins->keys); m++) {
            koshi_mix *mix = &mixture->columns[c].mixes[m];
            if (mix->recipe.field != t->field)
                continue;
            bin_key key = {.size = (int)(mix->size * t->resolution + copysign(0.5, mix->size)),
                           .angle = (int)(mix->angle * t->resolution + copysign(0.5, mix->angle))};
            memcpy(key.material, mix->recipe.material, sizeof key.material);
            KOSHI_TRY(koshi_join_queue(bins, &key, (koshi_turn){c, mix->turn}, &mix->bin));
        }
    return KOSHI_OK;
}

/* Answers with the first resolution, from the order's on, that suits this canvas, and with its bins. */
koshi_status koshi_bin_mixes(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    const koshi_queue *bins = &problem->canvas->mixture->bins;
    trial t = {0};
    KOSHI_ARCHIVE(order, t);
    for (;; t.resolution = coarser(t.resolution)) {
        KOSHI_TRY(bin_mixes(problem->canvas, &t));
        if (!is_too_fine(&t, &bins->keys))
            break;
    }
    KOSHI_ARCHIVE(answer, t.resolution);
    koshi_write_queue(answer, bins);
    return KOSHI_OK;
}

koshi_status koshi_tally_bins(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    koshi_mixture *mixture = problem->canvas->mixture;
    int field = 0;
    uint32_t count;
    tally *tallies;
    KOSHI_ARCHIVE(order, field);
    KOSHI_TRY(koshi_read_merged_keys(order, &mixture->bins, &count, &mixture->bin_number));
    KOSHI_NEW(order->arena, tallies, count);
    for (const koshi_column *column = mixture->columns; column < mixture->columns + mixture->column_count; column++)
        for (uint32_t m = 0; m < column->mix_count; m++) {
            const koshi_mix *mix = &column->mixes[m];
            if (mix->recipe.field != field)
                continue;
            tally *own = &tallies[mixture->bin_number[mix->bin]];
            own->members += mix->members;
            for (int part = 0; part < KOSHI_BLEND_PARTS && mix->recipe.weight[part] != 0; part++)
                add_to(&own->weight[part], exactly(mix->recipe.weight[part], mix->members));
        }
    koshi_archive_array(answer, tallies, count, sizeof *tallies);
    return KOSHI_OK;
}

typedef struct {
    const koshi_canvas *canvas;
    int field;
    const uint8_t *ids; /* by bin of the whole mesh */
} filler;

static void fill_column(void *context, int64_t number, int thread) {
    (void)thread;
    const filler *f = context;
    const koshi_mixture *mixture = f->canvas->mixture;
    const koshi_column *column = &mixture->columns[number];
    const int *axes = mixture->axes;
    int corner[3], at[3];
    koshi_column_corner(mixture, number, corner);
    for (uint32_t s = 0; s < column->sample_count; s++) {
        const koshi_mixed_sample sample = column->samples[s];
        if (sample.component / 3 != f->field)
            continue;
        at[axes[0]] = corner[axes[0]] + sample.across / KOSHI_COLUMN_WIDTH;
        at[axes[1]] = corner[axes[1]] + sample.across % KOSHI_COLUMN_WIDTH;
        at[axes[2]] = sample.along;
        f->canvas->ids[koshi_canvas_index(f->canvas, sample.component, at)] =
            f->ids[mixture->bin_number[column->mixes[sample.mix].bin]];
    }
}

koshi_status koshi_fill_bins(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)answer;
    koshi_canvas *canvas = problem->canvas;
    filler f = {canvas};
    KOSHI_ARCHIVE(order, f.field);
    f.ids = koshi_archive_array(order, NULL, order->length - order->position, 1);
    KOSHI_TRY(order->status);
    koshi_parallel_for(canvas->threads, canvas->mixture->column_count, fill_column, &f);
    return KOSHI_OK;
}

/* A resolution that is too fine for one canvas is too fine for all together. */
static koshi_status choose_bins(koshi_problem *problem, int field, int spare, koshi_catalogue *bins) {
    const koshi_catalogue none = *bins;
    trial t = {1e5, field, spare};
    for (;;) {
        koshi_archive order = {none.arena};
        koshi_replies replies;
        KOSHI_ARCHIVE(&order, t);
        KOSHI_TRY(koshi_ask(problem, koshi_bin_mixes, &order, &replies));
        double finest = 0;
        for (int r = 0; r < replies.count; r++) {
            double own = 0;
            KOSHI_ARCHIVE(&replies.items[r], own);
            finest = koshi_larger(finest, own);
            t.resolution = koshi_smaller(t.resolution, own);
        }
        if (finest > t.resolution)
            continue;
        *bins = none;
        KOSHI_TRY(koshi_merge_queues(replies.items, replies.count, bins));
        if (!is_too_fine(&t, bins))
            break;
        t.resolution = coarser(t.resolution);
    }
    problem->media.merged = problem->media.merged || t.resolution < 20;
    return KOSHI_OK;
}

/* Takes the next tally of each reply. False if no canvas answers for any of the bin's samples. */
static bool find_mean(const bin_key *key, koshi_replies replies, koshi_blend *mean) {
    tally all = {0};
    for (koshi_archive *reply = replies.items; reply < replies.items + replies.count; reply++) {
        tally own = {0};
        KOSHI_ARCHIVE(reply, own);
        all.members += own.members;
        for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
            add_to(&all.weight[part], own.weight[part]);
    }
    memcpy(mean->material, key->material, sizeof mean->material);
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        mean->weight[part] = (float)(value_of(&all.weight[part]) / (double)all.members);
    return all.members > 0;
}

static koshi_status paint_field(koshi_problem *problem, koshi_arena *scratch, int field, int spare) {
    koshi_catalogue bins = {scratch, sizeof(bin_key)};
    koshi_archive to_tally = {scratch}, to_fill = {scratch};
    koshi_replies replies;
    KOSHI_TRY(choose_bins(problem, field, spare, &bins));
    if (bins.count == 0)
        return KOSHI_OK;
    KOSHI_ARCHIVE(&to_tally, field);
    koshi_write_merged_keys(&to_tally, &bins);
    KOSHI_TRY(koshi_ask(problem, koshi_tally_bins, &to_tally, &replies));
    KOSHI_ARCHIVE(&to_fill, field);
    for (uint32_t bin = 0; bin < bins.count; bin++) {
        koshi_blend mean = {0};
        if (!find_mean(koshi_catalogue_key(&bins, bin), replies, &mean))
            return koshi_fail(scratch->diag, KOSHI_EDEVICE, KOSHI_NOWHERE,
                              "two hosts average the same cell differently; run on hosts of one kind");
        uint8_t id = (uint8_t)koshi_id_for(&problem->media, field, &mean);
        KOSHI_ARCHIVE(&to_fill, id);
    }
    return koshi_ask(problem, koshi_fill_bins, &to_fill, &replies);
}

koshi_status koshi_paint_mixtures(koshi_problem *problem, koshi_arena *scratch, int kept_ids) {
    for (int field = 0; field < 2; field++)
        KOSHI_TRY(paint_field(problem, scratch, field, KOSHI_IDS - SPARE_IDS - kept_ids - problem->media.count[field]));
    return KOSHI_OK;
}
