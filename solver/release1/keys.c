#include "solver/release1/keys.h"

// clang-format off
#define WORDS(...) .words = (const char *const[]){__VA_ARGS__, NULL}
#define LENGTH .dimension = KOSHI_LENGTH
#define FREQUENCY .dimension = KOSHI_FREQUENCY
#define TIME .dimension = KOSHI_TIME
#define ANGLE .dimension = KOSHI_ANGLE
#define TABLE(name, noun, record) static const koshi_table name = KOSHI_TABLE(noun, record, name##_keys)
#define UNUSED(name) {name, KOSHI_KEY_ENVELOPE}

static const koshi_key mesh_axis_keys[] = {
    {KOSHI_KEY(r1_mesh_axis, lines, VALUES), LENGTH},
    {KOSHI_KEY(r1_mesh_axis, cells, VALUES)},
    {KOSHI_KEY(r1_mesh_axis, range, PAIR), LENGTH},
};
TABLE(mesh_axis, "a mesh axis", r1_mesh_axis);

static const koshi_key mesh_keys[] = {
    {KOSHI_KEY_AS("x", struct r1_mesh_axes, axes[0], RECORD), .table = &mesh_axis},
    {KOSHI_KEY_AS("y", struct r1_mesh_axes, axes[1], RECORD), .table = &mesh_axis},
    {KOSHI_KEY_AS("z", struct r1_mesh_axes, axes[2], RECORD), .table = &mesh_axis},
    {KOSHI_KEY(struct r1_mesh_axes, cells_per_wavelength, NUMBER), .fallback = "20"},
    {KOSHI_KEY(struct r1_mesh_axes, cells_across, NUMBER), .fallback = "3"},
    {KOSHI_KEY(struct r1_mesh_axes, largest, NUMBER), LENGTH},
    {KOSHI_KEY(struct r1_mesh_axes, smallest, NUMBER), LENGTH},
    {KOSHI_KEY(struct r1_mesh_axes, growth, NUMBER), .fallback = "1.4"},
    {KOSHI_KEY(struct r1_mesh_axes, margin, NUMBER), LENGTH},
    {KOSHI_KEY(struct r1_mesh_axes, refinement, NUMBER), .fallback = "1"},
};
TABLE(mesh, "'mesh'", struct r1_mesh_axes);

static const koshi_key pml_keys[] = {
    {KOSHI_KEY(struct r1_pml, layers, INTEGER), .fallback = "8"},
    UNUSED("order"),
    UNUSED("reflection"),
};
TABLE(pml, "'pml'", struct r1_pml);

static const koshi_key debye_keys[] = {
    {KOSHI_KEY(koshi_resonance, delta_epsilon, NUMBER)},
    {KOSHI_KEY(koshi_resonance, relaxation_time, NUMBER), TIME},
};
TABLE(debye, "a Debye pole", koshi_resonance);

static const koshi_key drude_keys[] = {
    {KOSHI_KEY_AS("plasma_frequency", koshi_resonance, frequency, NUMBER), FREQUENCY},
    {KOSHI_KEY_AS("collision_frequency", koshi_resonance, linewidth, NUMBER), FREQUENCY},
};
TABLE(drude, "a Drude pole", koshi_resonance);

static const koshi_key lorentz_keys[] = {
    {KOSHI_KEY(koshi_resonance, delta_epsilon, NUMBER)},
    {KOSHI_KEY(koshi_resonance, frequency, NUMBER), FREQUENCY},
    {KOSHI_KEY(koshi_resonance, linewidth, NUMBER), FREQUENCY},
};
TABLE(lorentz, "a Lorentz pole", koshi_resonance);

static const koshi_key kernel_keys[] = {
    {KOSHI_KEY(koshi_kernel, a, NUMBER)},
    {KOSHI_KEY(koshi_kernel, b, NUMBER)},
    {KOSHI_KEY(koshi_kernel, gamma, NUMBER)},
};
TABLE(kernel, "'susceptibility'", koshi_kernel);

static const koshi_key material_keys[] = {
    {KOSHI_KEY(koshi_material, epsilon, NUMBER), .fallback = "1"},
    {KOSHI_KEY(koshi_material, conductivity, NUMBER), .dimension = KOSHI_CONDUCTIVITY},
    {KOSHI_KEY(koshi_material, loss_tangent, NUMBER)},
    {KOSHI_KEY(koshi_material, frequency, NUMBER), FREQUENCY},
    {KOSHI_KEY(koshi_material, permeability, NUMBER), .fallback = "1"},
    {KOSHI_KEY(koshi_material, magnetic_conductivity, NUMBER)},
    {KOSHI_KEY(koshi_material, debye, RECORDS), .table = &debye},
    {KOSHI_KEY(koshi_material, drude, RECORDS), .table = &drude},
    {KOSHI_KEY(koshi_material, lorentz, RECORDS), .table = &lorentz},
    {KOSHI_KEY_AS("susceptibility", koshi_material, kernel, RECORD), .table = &kernel},
};
TABLE(material, "a material", koshi_material);

static const koshi_key rotation_keys[] = {
    {KOSHI_KEY(r1_rotation, angle, NUMBER), ANGLE},
    {KOSHI_KEY(r1_rotation, axis, WORD), .fallback = "z", .words = koshi_axis_names},
    {KOSHI_KEY(r1_rotation, center, POINT), LENGTH},
};
static const koshi_table rotation = {"a rotation", sizeof(r1_rotation), rotation_keys, KOSHI_COUNT(rotation_keys), "angle"};

static const koshi_key repetition_keys[] = {
    {KOSHI_KEY(r1_repetition, count, INTEGER)},
    {KOSHI_KEY(r1_repetition, rotate, RECORD), .table = &rotation},
    {KOSHI_KEY(r1_repetition, step, POINT), LENGTH},
};
TABLE(repetition, "a repetition", r1_repetition);

#define MOVE_KEYS(record) \
    {KOSHI_KEY_AS("rotate", record, moves.rotate, RECORDS), .table = &rotation}, \
    {KOSHI_KEY_AS("translate", record, moves.translate, POINT), LENGTH}, \
    {KOSHI_KEY_AS("repeat", record, moves.repeat, RECORDS), .table = &repetition}

enum { BOX = 1, WIRE = 2, SPHERE = 4, ELLIPSOID = 8, CYLINDER = 16, CONE = 32, PYRAMID = 64, PRISM = 128, STL = 256, VOXELS = 512, ROD = CYLINDER | CONE | PYRAMID };

static const koshi_key shape_keys[] = {
    {KOSHI_KEY(r1_shape, shape, WORD), WORDS("box", "wire", "sphere", "ellipsoid", "cylinder", "cone", "pyramid", "prism", "stl", "voxels")},
    {KOSHI_KEY(r1_shape, material, TEXT), .only = VOXELS - 1},
    UNUSED("name"),
    {KOSHI_KEY_AS("x", r1_shape, span[0], PAIR), LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY_AS("y", r1_shape, span[1], PAIR), LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY_AS("z", r1_shape, span[2], PAIR), LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY(r1_shape, from, POINT), LENGTH, .only = WIRE | ROD},
    {KOSHI_KEY(r1_shape, to, POINT), LENGTH, .only = WIRE | ROD},
    {KOSHI_KEY(r1_shape, center, POINT), LENGTH, .only = SPHERE | ELLIPSOID},
    {KOSHI_KEY(r1_shape, radii, POINT), LENGTH, .only = ELLIPSOID},
    {KOSHI_KEY(r1_shape, radius, PAIR), LENGTH, .only = SPHERE | CYLINDER | CONE},
    {KOSHI_KEY_AS("radius", r1_shape, radius[0], NUMBER), LENGTH, .only = WIRE},
    {KOSHI_KEY(r1_shape, end_radius, PAIR), LENGTH, .only = CONE},
    {KOSHI_KEY(r1_shape, size, PAIR), LENGTH, .only = PYRAMID},
    {KOSHI_KEY(r1_shape, end_size, PAIR), LENGTH, .only = PYRAMID},
    {KOSHI_KEY(r1_shape, axis, WORD), .fallback = "z", .words = koshi_axis_names, .only = ROD | PRISM},
    {KOSHI_KEY_AS("span", r1_shape, along, PAIR), LENGTH, .only = PRISM},
    {KOSHI_KEY(r1_shape, points, CUSTOM), LENGTH, .only = PRISM},
    {KOSHI_KEY(r1_shape, file, TEXT), .only = STL | VOXELS},
    {KOSHI_KEY(r1_shape, unit, TEXT), .only = STL},
    {KOSHI_KEY(r1_shape, materials, CUSTOM), .only = VOXELS},
    MOVE_KEYS(r1_shape),
};
TABLE(shape, "a shape", r1_shape);

/* Ports, loads and probes. */
static const koshi_key lumped_keys[] = {
    UNUSED("name"),
    {KOSHI_KEY(r1_lumped, at, POINT), LENGTH},
    {KOSHI_KEY(r1_lumped, axis, WORD), .words = koshi_axis_names},
    {KOSHI_KEY(r1_lumped, from, POINT), LENGTH},
    {KOSHI_KEY(r1_lumped, to, POINT), LENGTH},
    MOVE_KEYS(r1_lumped),
    {KOSHI_KEY(r1_lumped, type, WORD), .fallback = "lumped", WORDS("lumped", "microstrip", "waveguide")},
    {KOSHI_KEY(r1_lumped, travel, WORD), WORDS("+x", "-x", "+y", "-y", "+z", "-z")},
    {KOSHI_KEY(r1_lumped, deembed, NUMBER), LENGTH},
    {KOSHI_KEY(r1_lumped, impedance, NUMBER), .fallback = "50", .dimension = KOSHI_RESISTANCE},
    UNUSED("resistance"),
    {KOSHI_KEY(r1_lumped, amplitude, NUMBER), .fallback = "1", .dimension = KOSHI_VOLTAGE},
    UNUSED("delay"),
    UNUSED("inductance"),
    UNUSED("capacitance"),
    UNUSED("circuit"),
};
TABLE(lumped, "a port, load or probe", r1_lumped);

static const koshi_key wave_keys[] = {
    {KOSHI_KEY(r1_plane_wave, theta, NUMBER), ANGLE},
    {KOSHI_KEY(r1_plane_wave, phi, NUMBER), ANGLE},
    {KOSHI_KEY_AS("polarization", r1_plane_wave, along_phi, WORD), .fallback = "theta", WORDS("theta", "phi")},
};
TABLE(wave, "'plane_wave'", r1_plane_wave);

static const koshi_key model_keys[] = {
    {KOSHI_KEY(r1_model, mesh, RECORD), .table = &mesh},
    {KOSHI_KEY(r1_model, boundary, CUSTOM)},
    {KOSHI_KEY(r1_model, pml, RECORD), .table = &pml},
    {KOSHI_KEY(r1_model, materials, NAMED), .table = &material},
    {KOSHI_KEY(r1_model, geometry, RECORDS), .table = &shape},
    {KOSHI_KEY(r1_model, ports, RECORDS), .table = &lumped},
    {KOSHI_KEY(r1_model, loads, RECORDS), .table = &lumped},
    {KOSHI_KEY(r1_model, probes, RECORDS), .table = &lumped},
    {KOSHI_KEY(r1_model, plane_wave, RECORD), .table = &wave},
    {KOSHI_KEY_AS("excite", r1_model, together, WORD), WORDS("each", "together")},
    {KOSHI_KEY_AS("rules", r1_model, openfdtd, WORD), WORDS("accurate", "openfdtd")},
};
// clang-format on

const koshi_table r1_schema = KOSHI_TABLE("the model", r1_model, model_keys);
