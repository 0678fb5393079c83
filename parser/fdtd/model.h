/* An electromagnetic model as its file describes it, in SI units and degrees. keys.c documents each field. */
#ifndef KOSHI_PARSER_FDTD_MODEL_H
#define KOSHI_PARSER_FDTD_MODEL_H

#include "parser/text/input.h"

enum { KOSHI_MAX_AXIS_CELLS = 60000, KOSHI_MAX_FREQUENCIES = KOSHI_MAX_VALUES, KOSHI_MAX_MATERIALS = 254 };

typedef struct {
    koshi_origin origin;
    koshi_values lines, cells; /* no lines: the axis is meshed automatically */
    double range[2];
} koshi_mesh_axis;

typedef enum { KOSHI_WALL_MUR, KOSHI_WALL_PML, KOSHI_WALL_PEC, KOSHI_WALL_PMC, KOSHI_WALL_PERIODIC } koshi_wall;

static inline bool koshi_wall_reflects(koshi_wall wall) {
    return wall == KOSHI_WALL_PEC || wall == KOSHI_WALL_PMC;
}

/* A plane of symmetry across one axis. E is normal to an electric one, and lies in a magnetic one. */
typedef struct {
    koshi_origin origin;
    int is_magnetic;
    double at;
} koshi_mirror;

/* A Debye, Drude or Lorentz pole; each uses two or three of these. */
typedef struct {
    koshi_origin origin;
    double delta_epsilon, relaxation_time, frequency, linewidth;
} koshi_resonance;

typedef struct {
    koshi_origin origin;
    double a, b, gamma; /* 1/s */
} koshi_kernel;

typedef struct {
    koshi_origin origin;
    double epsilon, conductivity, permeability, magnetic_conductivity, loss_tangent, frequency, roughness;
    KOSHI_LIST(koshi_resonance) debye, drude, lorentz;
    koshi_kernel kernel;
    double density; /* kg/m^3, of tissue; otherwise 0 */
    /* As given. Where they differ, the three numbers above are their largest, and what each component of a field sees
     * is a further material of the model, whose number is in `along`. Otherwise that holds the material's own. */
    struct {
        double epsilon[3], conductivity[3], permeability[3];
    } by_axis;
    int along[3];
    bool is_anisotropic;
    bool has_faint_loss; /* a conductivity so low that it needs a pole to carry it */
} koshi_material;

typedef enum {
    KOSHI_SHAPE_BOX,
    KOSHI_SHAPE_WIRE,
    KOSHI_SHAPE_SPHERE,
    KOSHI_SHAPE_ELLIPSOID,
    KOSHI_SHAPE_CYLINDER,
    KOSHI_SHAPE_CONE,
    KOSHI_SHAPE_PYRAMID,
    KOSHI_SHAPE_PRISM,
    KOSHI_SHAPE_STL,
    KOSHI_SHAPE_VOXELS,
    KOSHI_SHAPE_DXF, /* once read, prisms */
    KOSHI_SHAPE_STEP /* once read, triangles as from STL */
} koshi_shape_kind;

typedef struct {
    koshi_origin origin;
    int axis;
    double angle, center[3];
} koshi_rotation;

typedef struct {
    koshi_origin origin;
    int count;
    double step[3];
    koshi_rotation rotate;
} koshi_repetition;

/* Applied in this order. */
typedef struct {
    KOSHI_LIST(koshi_rotation) rotate;
    double translate[3];
    KOSHI_LIST(koshi_repetition) repeat;
} koshi_moves;

/* Takes a point p to turn p + shift. */
typedef struct {
    double turn[3][3], shift[3];
} koshi_pose;

/* Of an STL file. The corners run anticlockwise, seen from outside. */
typedef struct {
    double corners[3][3];
} koshi_triangle;

typedef struct {
    const uint8_t *numbers; /* [x][y][z] */
    int size[3], largest;
    bool present[256];
} koshi_voxels;

typedef struct {
    koshi_origin origin;
    koshi_shape_kind shape;
    const char *material, *name;
    double span[3][2], from[3], to[3], center[3], radii[3], radius[2], end_radius[2], size[2], end_size[2], along[2];
    int axis;
    const koshi_node *points, *holes, *materials, *layer;
    const char *file, *unit;
    double time_limit;
    koshi_moves moves;
    /* Worked out when the model is read. */
    int number; /* in the file's list, which its copies share */
    int material_number;
    double conductivity; /* of a real metal, whose material number is the conductor's; otherwise 0 */
    double roughness, magnetic_susceptibility; /* likewise */
    const koshi_pose *pose;                    /* NULL unless a move is left that the fields above cannot express */
    const koshi_triangle *triangles;
    const koshi_voxels *voxels;
    int triangle_count, voxel_number; /* the second also tells the solids of a STEP file apart */
    double (*corners)[2];             /* of a prism's outline, and then of its holes */
    int *hole_starts;                 /* among those */
    int corner_count, hole_count;
    bool is_of_board;
} koshi_shape;

static inline bool koshi_is_imported(const koshi_shape *shape) {
    return shape->shape == KOSHI_SHAPE_STL || shape->shape == KOSHI_SHAPE_VOXELS;
}

typedef enum { KOSHI_PORT_LUMPED, KOSHI_PORT_MICROSTRIP, KOSHI_PORT_WAVEGUIDE, KOSHI_PORT_MODE } koshi_port_type;

/* A port, load or probe: one edge near `at`, or the edges from `from` to `to`. */
typedef struct {
    koshi_origin origin;
    const char *name;
    double at[3], from[3], to[3];
    int axis;
    bool reversed; /* worked out: a move has turned the edge near `at` to point down its axis */
    double impedance, amplitude, delay;
    double resistance, inductance, capacitance;
    int parallel;
    int travel; /* 2 * axis + (1 if backwards) */
    koshi_port_type type;
    double deembed;
    double width, across[3]; /* the mesher makes the second a unit vector, or finds it among `own_axes` */
    double own_axes[3][3];   /* worked out: where its moves have turned x, y and z */
    int modes, mode;         /* a port with several modes stands in the list once for each; `mode` counts them from 0 */
    koshi_moves moves;
    const char *pad;
    const koshi_node *pads, *layers;
    double on_board[2];
    bool is_on_board;   /* worked out: the board gave it `from` and `to` */
    bool is_incidental; /* a part of the board that the model does not name; it makes do with the mesh as it falls */
} koshi_lumped;

/* Whether `from` and `to` are opposite corners of a window. */
static inline bool koshi_has_corners(const koshi_lumped *port) {
    return port->type == KOSHI_PORT_WAVEGUIDE || port->type == KOSHI_PORT_MODE;
}

enum { KOSHI_WAVE_THETA, KOSHI_WAVE_PHI, KOSHI_WAVE_RIGHT, KOSHI_WAVE_LEFT };

typedef struct {
    koshi_origin origin;
    double theta, phi;
    int polarization;
    double tilt;
} koshi_plane_wave;

/* Its E along -theta and along +phi. */
void koshi_jones_vector(const koshi_plane_wave *wave, double _Complex jones[2]);

typedef enum { KOSHI_PULSE_BAND, KOSHI_PULSE_GAUSSIAN_DERIVATIVE, KOSHI_PULSE_GAUSSIAN } koshi_pulse_shape;

typedef struct {
    koshi_origin origin;
    double at[3];
} koshi_coordinates;

typedef struct {
    koshi_origin origin;
    double range[2];
    int divisions;
} koshi_scale;

/* Two ports that are the two conductors of one differential port. */
typedef struct {
    koshi_origin origin;
    const char *name;
    int ports[2]; /* positive, then negative; from 1 */
} koshi_port_pair;

/* A port's source in a pattern that is added up from the ports' own runs. */
typedef struct {
    koshi_origin origin;
    double amplitude, phase, delay;
} koshi_port_weight;

typedef enum {
    KOSHI_FAR_FIELD,
    KOSHI_NEAR_FIELD,
    KOSHI_MIXED_MODE,
    KOSHI_TDR,
    KOSHI_GROUP_DELAY,
    KOSHI_BANDS,
    KOSHI_LOSSES,
    KOSHI_SAR,
    KOSHI_SURFACE_CURRENT
} koshi_output_type;
typedef enum {
    KOSHI_PATTERN_SPHERE,
    KOSHI_PATTERN_PHI_CUT,
    KOSHI_PATTERN_THETA_CUT,
    KOSHI_PATTERN_DIRECTION
} koshi_pattern_form;
enum { KOSHI_TOTAL, KOSHI_THETA, KOSHI_PHI, KOSHI_MAJOR, KOSHI_MINOR, KOSHI_RIGHT, KOSHI_LEFT, KOSHI_POLARISATIONS };
extern const char *const koshi_polarisation_names[];
enum { KOSHI_VIEW_FLAT = 1, KOSHI_VIEW_3D = 2 };

typedef struct {
    koshi_origin origin;
    koshi_output_type type;
    koshi_values frequencies;
    double range[2];
    int divisions;
    bool decibels;
    /* Far fields. */
    double step[2], theta, phi, object_size;
    int cut, cartesian;
    unsigned components;
    bool normalize, realized, correlation;
    KOSHI_LIST(koshi_port_weight) weights;
    koshi_pattern_form form; /* worked out; a phi cut holds phi fixed */
    int intervals[2];        /* worked out: in theta and in phi */
    /* Near fields. */
    koshi_coordinates plane, line;
    double span[3][2];
    int field; /* 4 * (E or H) + (0 for the whole vector, or 1 + axis) */
    int frames, grey;
    unsigned views;
    bool scattered, smooth, overlay;
    /* Networks. */
    KOSHI_LIST(koshi_port_pair) pairs;
    double rise_time, duration, match_level, pass_level;
    koshi_values masses; /* over which SAR is averaged */
} koshi_output;

/* The 10 to 90 % rise time of a step under a Hamming window, in periods of the window's top frequency. */
#define KOSHI_RISE_CYCLES 0.895

static inline bool koshi_is_network_output(const koshi_output *output) {
    return output->type >= KOSHI_MIXED_MODE && output->type <= KOSHI_BANDS;
}

/* What a near field's `field` names: KOSHI_E or KOSHI_H, and an axis, or -1 for the whole vector. */
static inline int koshi_output_field(const koshi_output *output) {
    return output->field / 4;
}

static inline int koshi_output_axis(const koshi_output *output) {
    return output->field % 4 - 1;
}

/* What a command changes in a model, beyond its file. All zeros change nothing. */
typedef struct {
    double refinement;  /* multiplies the mesh's own */
    double band[2];     /* the frequencies for which the mesh and the materials are made */
    const char *folder; /* of results, whose copies of the shapes' files are read in place of the originals */
    /* To go on from a checkpoint: its pulse, and whether it has no watch points. */
    enum { KOSHI_OWN_PULSE, KOSHI_LONG_PULSE, KOSHI_SHORT_PULSE } pulse;
    int is_unwatched;
    int has_plain_sources; /* for a plan that a bare back end is to step: no background, and no Bloch walls */
} koshi_variation;

/* A file that shapes refer to. */
typedef struct {
    const char *given; /* the name in the input */
    const char *path;  /* where it was found */
    const char *copy;  /* its name in a result folder */
    const void *contents;
} koshi_attachment;

typedef struct {
    koshi_origin origin;
    double thickness, epsilon, loss_tangent;
    const char *material;
} koshi_stackup_layer;

struct koshi_board_keys {
    koshi_origin origin;
    const char *file;
    const koshi_node *layers, *parts;
    KOSHI_LIST(koshi_stackup_layer) stackup;
    struct koshi_crop_keys {
        koshi_origin origin;
        double span[2][2];
    } crop;
    /* Worked out. */
    const struct koshi_artwork *artwork; /* NULL without a board */
    int y_sign;                          /* of the CAD program's y */
    KOSHI_LIST(koshi_attachment) files;
};

typedef struct {
    koshi_origin origin;
    koshi_scope scope;
    koshi_variation variation; /* with the defaults filled in */
    KOSHI_LIST(koshi_attachment) attachments;
    int openfdtd; /* its rules apply, in place of the accurate ones */
    koshi_values frequencies, field_frequencies;
    double lowest_frequency, highest_frequency; /* worked out, over all lists */
    struct koshi_mesh_axes {
        koshi_origin origin;
        koshi_mesh_axis axes[3];
        double cells_per_wavelength, cells_across, largest, smallest, growth, margin, refinement;
    } mesh;
    const koshi_node *boundary;
    koshi_wall walls[3][2]; /* of the whole model */
    struct koshi_symmetry {
        koshi_origin origin;
        koshi_mirror planes[3];
    } symmetry;
    struct koshi_pml {
        koshi_origin origin;
        int layers;
        double order, reflection;
    } pml;
    KOSHI_LIST(koshi_material) materials; /* once read, vacuum and the conductor stand first */
    KOSHI_LIST(koshi_shape) geometry;
    struct koshi_board_keys board;
    struct koshi_measured_keys {
        koshi_origin origin;
        const char *file;
        int ports, count;     /* worked out */
        const double *values; /* likewise: for each frequency, that and then the matrix row by row, as pairs */
    } measured;
    KOSHI_LIST(koshi_lumped) ports, loads, probes;
    const koshi_node *excite;
    int together; /* if not, each port that has an amplitude is driven in turn */
    koshi_plane_wave plane_wave;
    struct koshi_scan {
        koshi_origin origin;
        double theta, phi;
    } scan;
    struct koshi_pulse_keys {
        koshi_origin origin;
        koshi_pulse_shape shape;
        double width;
    } pulse;
    struct koshi_run_keys {
        koshi_origin origin;
        int steps, check_every;
        double decay, time_step;
    } run;
    KOSHI_LIST(koshi_output) outputs;
    struct koshi_plot_keys {
        koshi_origin origin;
        koshi_scale impedance, admittance, reflection, s_parameters, coupling;
        int frequency_divisions;
        bool geometry_only;
    } plots;
    struct koshi_optimize_keys {
        koshi_origin origin;
        const koshi_node *vary;
        const char *minimize, *maximize;
        double goal, tolerance;
        int evaluations, uses_simplex;
    } optimize;
    struct koshi_refine_keys {
        koshi_origin origin;
        koshi_values factors;
    } refine;
} koshi_model;

extern const char *const koshi_axis_names[], *const koshi_wall_names[], *const koshi_mirror_names[];

/* The axis along which a direction lies, or -1. */
int koshi_axis_along(const double direction[3]);

static inline koshi_diagnostics *koshi_diagnostics_of(const koshi_model *model) {
    return model->scope.arena->diag;
}

static inline bool koshi_is_automatic(const koshi_model *model, int axis) {
    return model->mesh.axes[axis].lines.count == 0;
}

/* Whether only what lies at and above a plane of symmetry is solved; see mesher/layout/folding.h. */
static inline bool koshi_is_halved(const koshi_model *model, int axis) {
    return model->symmetry.planes[axis].origin.node != NULL;
}

/* How many times the part that is solved goes into the whole. */
static inline int koshi_symmetric_copies(const koshi_model *model) {
    return 1 << (koshi_is_halved(model, 0) + koshi_is_halved(model, 1) + koshi_is_halved(model, 2));
}

/* A board's mesh resolves the copper that matters and no other, so what the rest becomes calls for no warning. */
static inline bool koshi_is_meshed_as_board(const koshi_model *model, const koshi_shape *shape) {
    return shape->is_of_board && koshi_is_automatic(model, 0) && koshi_is_automatic(model, 1);
}

static inline double koshi_band_centre(const koshi_model *model) {
    return (model->variation.band[0] + model->variation.band[1]) / 2;
}

static inline bool koshi_has_wall(const koshi_model *model, koshi_wall wall) {
    bool found = false;
    for (int face = 0; face < 6; face++)
        found = found || model->walls[face / 2][face % 2] == wall;
    return found;
}

static inline bool koshi_has_output(const koshi_model *model, koshi_output_type type) {
    bool found = false;
    for (int o = 0; o < model->outputs.count; o++)
        found = found || model->outputs.items[o].type == type;
    return found;
}

static inline int koshi_run_count(const koshi_model *model) {
    int driven = 0;
    for (int port = 0; port < model->ports.count && !model->together; port++)
        driven += model->ports.items[port].amplitude != 0;
    return driven ? driven : 1;
}

/* Of a port's source in one run. */
double koshi_port_amplitude(const koshi_model *model, int run, int port);

static inline bool koshi_has_plane_wave(const koshi_model *model) {
    return model->plane_wave.origin.node != NULL;
}

/* The two axes other than `axis`, in x, y, z order. */
static inline int koshi_other_axis(int axis, int which) {
    return which == 0 ? axis == 0 : 2 - (axis == 2);
}

/* "port 'feed'", or "port 2" if it has no name. */
koshi_label koshi_name_of(const char *noun, const char *name, int index);

static inline koshi_label koshi_shape_label(const koshi_shape *shape) {
    return koshi_name_of("shape", shape->name, shape->number);
}

#endif
