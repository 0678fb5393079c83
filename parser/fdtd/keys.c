#include "parser/fdtd/keys.h"

#include "parser/fdtd/excite.h"
#include "parser/fdtd/model.h"
#include "parser/fit/touchstone.h"
#include "parser/text/sweep.h"

// clang-format off
#define WORDS(...) .words = (const char *const[]){__VA_ARGS__, NULL}
#define BETWEEN(low, high) .range = KOSHI_BETWEEN, .min = (low), .max = (high)
#define POSITIVE .range = KOSHI_POSITIVE
#define NOT_NEGATIVE .range = KOSHI_NOT_NEGATIVE
#define LENGTH .dimension = KOSHI_LENGTH
#define FREQUENCY .dimension = KOSHI_FREQUENCY
#define TIME .dimension = KOSHI_TIME
#define ANGLE .dimension = KOSHI_ANGLE
#define REQUIRED .required = true
#define TABLE(name, noun, record) static const koshi_table name = KOSHI_TABLE(noun, record, name##_keys)

static const koshi_key mesh_axis_keys[] = {
    {KOSHI_KEY(koshi_mesh_axis, lines, VALUES), "rising positions that bound the segments; without them the axis is meshed automatically", LENGTH},
    {KOSHI_KEY(koshi_mesh_axis, cells, VALUES), "how many equal cells each segment has; by default one", BETWEEN(1, KOSHI_MAX_AXIS_CELLS)},
    {KOSHI_KEY(koshi_mesh_axis, range, PAIR), "the ends of an automatic axis, in place of the geometry's extent and `margin`", LENGTH},
};
TABLE(mesh_axis, "a mesh axis", koshi_mesh_axis);

static const koshi_key mesh_keys[] = {
    {KOSHI_KEY_AS("x", struct koshi_mesh_axes, axes[0], RECORD), "the mesh lines along x", .table = &mesh_axis},
    {KOSHI_KEY_AS("y", struct koshi_mesh_axes, axes[1], RECORD), "the mesh lines along y", .table = &mesh_axis},
    {KOSHI_KEY_AS("z", struct koshi_mesh_axes, axes[2], RECORD), "the mesh lines along z", .table = &mesh_axis},
    {KOSHI_KEY(struct koshi_mesh_axes, cells_per_wavelength, NUMBER), "on automatic axes: in each material, at the highest frequency", .fallback = "20", BETWEEN(2, 1e4)},
    {KOSHI_KEY(struct koshi_mesh_axes, cells_across, NUMBER), "likewise: across substrates, strips and gaps", .fallback = "3", BETWEEN(1, 1000)},
    {KOSHI_KEY(struct koshi_mesh_axes, largest, NUMBER), "likewise: the largest cell", LENGTH, POSITIVE},
    {KOSHI_KEY(struct koshi_mesh_axes, smallest, NUMBER), "likewise: the smallest cell; by default a 500th of the largest", LENGTH, POSITIVE},
    {KOSHI_KEY(struct koshi_mesh_axes, growth, NUMBER), "likewise: the ratio of neighbouring cells to aim for", .fallback = "1.4", BETWEEN(1.01, 3)},
    {KOSHI_KEY(struct koshi_mesh_axes, margin, NUMBER), "likewise: the air up to an absorbing wall; by default a sixth to a quarter of the band's middle wavelength, or half for `mur`", LENGTH, NOT_NEGATIVE},
    {KOSHI_KEY(struct koshi_mesh_axes, refinement, NUMBER), "divides every cell size, on all axes", .fallback = "1", BETWEEN(0.1, 100)},
};
TABLE(mesh, "'mesh'", struct koshi_mesh_axes);

static const koshi_key mirror_keys[] = {
    {KOSHI_KEY_AS("kind", koshi_mirror, is_magnetic, WORD), "E is normal to an electric plane, and lies in a magnetic one", REQUIRED, .words = koshi_mirror_names},
    {KOSHI_KEY(koshi_mirror, at, NUMBER), "where it crosses its axis", .fallback = "0", LENGTH},
};
static const koshi_table mirror = {"a plane of symmetry", sizeof(koshi_mirror), mirror_keys, KOSHI_COUNT(mirror_keys), "kind"};

static const koshi_key symmetry_keys[] = {
    {KOSHI_KEY_AS("x", struct koshi_symmetry, planes[0], RECORD), "the plane across x", .table = &mirror},
    {KOSHI_KEY_AS("y", struct koshi_symmetry, planes[1], RECORD), "the plane across y", .table = &mirror},
    {KOSHI_KEY_AS("z", struct koshi_symmetry, planes[2], RECORD), "the plane across z", .table = &mirror},
};
TABLE(symmetry, "'symmetry'", struct koshi_symmetry);

static const koshi_key pml_keys[] = {
    {KOSHI_KEY(struct koshi_pml, layers, INTEGER), "cells added outside each `pml` face; without a `pml` key, a face in open air has 4, one near a very small antenna or scatterer up to 16, and a periodic cell with a plane wave or a `scan` 16, or at an angle 24", .fallback = "8", BETWEEN(1, 200)},
    {KOSHI_KEY(struct koshi_pml, order, NUMBER), "the power by which the loss grows with depth", .fallback = "3", BETWEEN(0, 10)},
    {KOSHI_KEY(struct koshi_pml, reflection, NUMBER), "the design reflection; by default exp(-1.4 layers)", BETWEEN(1e-200, 0.99)},
};
TABLE(pml, "'pml'", struct koshi_pml);

static const koshi_key debye_keys[] = {
    {KOSHI_KEY(koshi_resonance, delta_epsilon, NUMBER), "adds delta_epsilon / (1 + j 2 pi f relaxation_time)", REQUIRED, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_resonance, relaxation_time, NUMBER), "the time constant", REQUIRED, TIME, POSITIVE},
};
TABLE(debye, "a Debye pole", koshi_resonance);

static const koshi_key drude_keys[] = {
    {KOSHI_KEY_AS("plasma_frequency", koshi_resonance, frequency, NUMBER), "fp; adds -fp² / (f² - j f collision_frequency)", REQUIRED, FREQUENCY, NOT_NEGATIVE},
    {KOSHI_KEY_AS("collision_frequency", koshi_resonance, linewidth, NUMBER), "the collision rate over 2 pi", .fallback = "0", FREQUENCY, NOT_NEGATIVE},
};
TABLE(drude, "a Drude pole", koshi_resonance);

static const koshi_key lorentz_keys[] = {
    {KOSHI_KEY(koshi_resonance, delta_epsilon, NUMBER), "adds delta_epsilon f0² / (f0² - f² + j f linewidth)", REQUIRED, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_resonance, frequency, NUMBER), "the resonance f0", REQUIRED, FREQUENCY, POSITIVE},
    {KOSHI_KEY(koshi_resonance, linewidth, NUMBER), "the full width of the resonance", .fallback = "0", FREQUENCY, NOT_NEGATIVE},
};
TABLE(lorentz, "a Lorentz pole", koshi_resonance);

static const koshi_key kernel_keys[] = {
    {KOSHI_KEY(koshi_kernel, a, NUMBER), "in 1/s; adds a / (j 2 pi f)", .fallback = "0"},
    {KOSHI_KEY(koshi_kernel, b, NUMBER), "in 1/s; adds b / (gamma + j 2 pi f)", .fallback = "0"},
    {KOSHI_KEY(koshi_kernel, gamma, NUMBER), "in 1/s", .fallback = "0", NOT_NEGATIVE},
};
TABLE(kernel, "'susceptibility'", koshi_kernel);

static const koshi_key material_keys[] = {
    {KOSHI_KEY_AS("epsilon", koshi_material, by_axis.epsilon, TRIPLE), "relative permittivity, or one for each axis; with poles, its high-frequency limit", .fallback = "1", POSITIVE},
    {KOSHI_KEY_AS("conductivity", koshi_material, by_axis.conductivity, TRIPLE), "electric conductivity, or one for each axis", .fallback = "0", .dimension = KOSHI_CONDUCTIVITY, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_material, roughness, NUMBER), "of a metal: the rms height of its surface, which raises its loss up to twofold", .fallback = "0", LENGTH, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_material, loss_tangent, NUMBER), "held across the band by Debye poles, so that it is causal", .fallback = "0", NOT_NEGATIVE},
    {KOSHI_KEY(koshi_material, frequency, NUMBER), "where `epsilon` and `loss_tangent` hold; by default the centre of the band", FREQUENCY, POSITIVE},
    {KOSHI_KEY_AS("permeability", koshi_material, by_axis.permeability, TRIPLE), "relative permeability, or one for each axis", .fallback = "1", POSITIVE},
    {KOSHI_KEY(koshi_material, magnetic_conductivity, NUMBER), "in ohm/m", .fallback = "0", NOT_NEGATIVE},
    {KOSHI_KEY(koshi_material, density, NUMBER), "in kg/m\u00b3; it makes the material tissue, for SAR", BETWEEN(1e-3, 1e6)},
    {KOSHI_KEY(koshi_material, debye, RECORDS), "relaxations", .table = &debye},
    {KOSHI_KEY(koshi_material, drude, RECORDS), "free carriers", .table = &drude},
    {KOSHI_KEY(koshi_material, lorentz, RECORDS), "resonances", .table = &lorentz},
    {KOSHI_KEY_AS("susceptibility", koshi_material, kernel, RECORD), "OpenFDTD's dispersion, chi(t) = a + b exp(-gamma t)", .table = &kernel},
};
TABLE(material, "a material", koshi_material);

static const koshi_key rotation_keys[] = {
    {KOSHI_KEY(koshi_rotation, angle, NUMBER), "anticlockwise, seen from the axis's positive end", REQUIRED, ANGLE},
    {KOSHI_KEY(koshi_rotation, axis, WORD), "its direction", .fallback = "z", .words = koshi_axis_names},
    {KOSHI_KEY(koshi_rotation, center, POINT), "a point on the axis; by default the origin", LENGTH},
};
static const koshi_table rotation = {"a rotation", sizeof(koshi_rotation), rotation_keys, KOSHI_COUNT(rotation_keys), "angle"};

static const koshi_key repetition_keys[] = {
    {KOSHI_KEY(koshi_repetition, count, INTEGER), "how many there are in all", REQUIRED, BETWEEN(1, 1e6)},
    {KOSHI_KEY(koshi_repetition, rotate, RECORD), "from each to the next", .table = &rotation},
    {KOSHI_KEY(koshi_repetition, step, POINT), "likewise, after `rotate`", LENGTH},
};
TABLE(repetition, "a repetition", koshi_repetition);

#define MOVE_KEYS(record) \
    {KOSHI_KEY_AS("rotate", record, moves.rotate, RECORDS), "turns it, by each in turn", .table = &rotation, .most = 100}, \
    {KOSHI_KEY_AS("translate", record, moves.translate, POINT), "then moves it", LENGTH}, \
    {KOSHI_KEY_AS("repeat", record, moves.repeat, RECORDS), "then copies it; each entry copies all that came before", .table = &repetition, .most = 100}

enum { BOX = 1, WIRE = 2, SPHERE = 4, ELLIPSOID = 8, CYLINDER = 16, CONE = 32, PYRAMID = 64, PRISM = 128, STL = 256, VOXELS = 512, DXF = 1024, STEP = 2048, ROD = CYLINDER | CONE | PYRAMID };

static const koshi_key shape_keys[] = {
    {KOSHI_KEY(koshi_shape, shape, WORD), "the kind of shape", REQUIRED, WORDS("box", "wire", "sphere", "ellipsoid", "cylinder", "cone", "pyramid", "prism", "stl", "voxels", "dxf", "step")},
    {KOSHI_KEY(koshi_shape, material, TEXT), "`pec`, `air`, `vacuum`, a name from `materials`, or a built-in metal or laminate", REQUIRED, .only = (VOXELS - 1) | DXF},
    {KOSHI_KEY(koshi_shape, material, TEXT), "of all its solids", .only = STEP},
    {KOSHI_KEY(koshi_shape, name, TEXT), "used in messages"},
    {KOSHI_KEY_AS("x", koshi_shape, span[0], PAIR), "its extent; one number makes it flat", REQUIRED, LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY_AS("y", koshi_shape, span[1], PAIR), "likewise", REQUIRED, LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY_AS("z", koshi_shape, span[2], PAIR), "likewise", REQUIRED, LENGTH, .only = BOX | VOXELS},
    {KOSHI_KEY(koshi_shape, from, POINT), "the centre of one end", REQUIRED, LENGTH, .only = WIRE | ROD},
    {KOSHI_KEY(koshi_shape, to, POINT), "the centre of the other end", REQUIRED, LENGTH, .only = WIRE | ROD},
    {KOSHI_KEY(koshi_shape, center, POINT), "its centre", REQUIRED, LENGTH, .only = SPHERE | ELLIPSOID},
    {KOSHI_KEY(koshi_shape, radii, POINT), "its semi-axes", REQUIRED, LENGTH, NOT_NEGATIVE, .only = ELLIPSOID},
    {KOSHI_KEY(koshi_shape, radius, PAIR), "at `from`; two semi-axes, in x, y, z order, make an elliptic section", REQUIRED, LENGTH, NOT_NEGATIVE, .only = SPHERE | CYLINDER | CONE},
    {KOSHI_KEY_AS("radius", koshi_shape, radius[0], NUMBER), "without one, a wire acts as if a fifth of a cell in radius", LENGTH, POSITIVE, .only = WIRE},
    {KOSHI_KEY(koshi_shape, end_radius, PAIR), "at `to`", .fallback = "0", LENGTH, NOT_NEGATIVE, .only = CONE},
    {KOSHI_KEY(koshi_shape, size, PAIR), "the full widths at `from`, in x, y, z order", REQUIRED, LENGTH, NOT_NEGATIVE, .only = PYRAMID},
    {KOSHI_KEY(koshi_shape, end_size, PAIR), "at `to`", .fallback = "0", LENGTH, NOT_NEGATIVE, .only = PYRAMID},
    {KOSHI_KEY(koshi_shape, axis, WORD), "a prism's direction, or the normal when `from` equals `to`", .fallback = "z", .words = koshi_axis_names, .only = ROD | PRISM | DXF},
    {KOSHI_KEY_AS("span", koshi_shape, along, PAIR), "its extent along `axis`; one number makes it flat", REQUIRED, LENGTH, .only = PRISM | DXF},
    {KOSHI_KEY(koshi_shape, points, CUSTOM), "the polygon's corners, on the other two axes in x, y, z order", REQUIRED, LENGTH, .form = "list of pairs", .only = PRISM},
    {KOSHI_KEY(koshi_shape, holes, CUSTOM), "polygons to leave out, each given as `points` is; what lies under them stays", LENGTH, .form = "list of lists of pairs", .only = PRISM},
    {KOSHI_KEY(koshi_shape, file, TEXT), "an STL or DXF file, text or binary; a STEP file; or a .npy array of whole numbers along x, y and z", REQUIRED, .only = STL | VOXELS | DXF | STEP},
    {KOSHI_KEY(koshi_shape, unit, TEXT), "of the file's numbers, such as `mm`; by default a drawing's own, or else the model's", .only = STL | DXF},
    {KOSHI_KEY(koshi_shape, layer, CUSTOM), "the layers to read; by default all that are switched on", .form = "name or list of names", .only = DXF},
    {KOSHI_KEY(koshi_shape, materials, CUSTOM), "what the array's 0, 1, 2 ... stand for; `none` paints nothing", REQUIRED, .form = "list of names", .only = VOXELS},
    {KOSHI_KEY(koshi_shape, materials, CUSTOM), "in place of `material`: one for each solid in turn; `none` leaves one out", .form = "list of names", .only = STEP},
    {KOSHI_KEY(koshi_shape, time_limit, NUMBER), "for cutting it into triangles", .fallback = "120 s", TIME, POSITIVE, .only = STEP},
    MOVE_KEYS(koshi_shape),
};
TABLE(shape, "a shape", koshi_shape);

#define PLACE_KEYS \
    {KOSHI_KEY(koshi_lumped, name, TEXT), "used in tables and messages"}, \
    {KOSHI_KEY(koshi_lumped, at, POINT), "with `axis`: the one edge nearest this point", LENGTH}, \
    {KOSHI_KEY(koshi_lumped, axis, WORD), "the edge's direction", .words = koshi_axis_names}, \
    {KOSHI_KEY(koshi_lumped, from, POINT), "with `to`: the edges between two points, at any angle", LENGTH}, \
    {KOSHI_KEY(koshi_lumped, to, POINT), "the positive end", LENGTH}, \
    MOVE_KEYS(koshi_lumped)

#define WIDTH_KEYS \
    {KOSHI_KEY(koshi_lumped, width, NUMBER), "spreads a lumped element over a sheet, with `from` and `to` in the middles of its ends; without it, it is a line", LENGTH, POSITIVE}, \
    {KOSHI_KEY(koshi_lumped, across, POINT), "the direction of `width`; by default along the metal at its ends"}

static const koshi_key port_keys[] = {
    PLACE_KEYS,
    WIDTH_KEYS,
    {KOSHI_KEY(koshi_lumped, pad, TEXT), "on a board: from the nearest ground to this pad, such as `J1.1`"},
    {KOSHI_KEY(koshi_lumped, pads, CUSTOM), "or between two pads, the positive one first; it takes the place of a part that has both", .form = "list of two names"},
    {KOSHI_KEY(koshi_lumped, on_board, PAIR), "or at this x and y, as the CAD program shows them", LENGTH},
    {KOSHI_KEY(koshi_lumped, layers, CUSTOM), "with `on_board`: the signal's layer and the ground's; with one, the nearest ground", .form = "list of names"},
    {KOSHI_KEY(koshi_lumped, type, WORD), "a microstrip port runs `from` the ground `to` the strip; a waveguide or mode port has these as opposite corners of its window", .fallback = "lumped", WORDS("lumped", "microstrip", "waveguide", "mode")},
    {KOSHI_KEY(koshi_lumped, travel, WORD), "all but lumped: the direction from the port into the model", WORDS("+x", "-x", "+y", "-y", "+z", "-z")},
    {KOSHI_KEY(koshi_lumped, deembed, NUMBER), "likewise: moves the plane to which results refer this far along `travel`", .fallback = "0", LENGTH},
    {KOSHI_KEY(koshi_lumped, modes, INTEGER), "of a mode port: how many it has, in falling order of beta; each takes a port number", .fallback = "1", BETWEEN(1, 16)},
    {KOSHI_KEY(koshi_lumped, impedance, NUMBER), "the reference for reflection and S-parameters", .fallback = "50", .dimension = KOSHI_RESISTANCE, POSITIVE},
    {KOSHI_KEY(koshi_lumped, resistance, NUMBER), "the internal resistance; by default `impedance` (`rules: openfdtd`: 0)", .dimension = KOSHI_RESISTANCE, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_lumped, amplitude, NUMBER), "the source's peak open-circuit voltage", .fallback = "1", .dimension = KOSHI_VOLTAGE},
    {KOSHI_KEY(koshi_lumped, delay, NUMBER), "of this port's pulse", .fallback = "0", TIME},
};
TABLE(port, "a port", koshi_lumped);

#define CIRCUIT_KEYS \
    {KOSHI_KEY(koshi_lumped, resistance, NUMBER), "R; give any of R, L and C", .dimension = KOSHI_RESISTANCE, NOT_NEGATIVE}, \
    {KOSHI_KEY(koshi_lumped, inductance, NUMBER), "L", .dimension = KOSHI_INDUCTANCE, POSITIVE}, \
    {KOSHI_KEY(koshi_lumped, capacitance, NUMBER), "C", .dimension = KOSHI_CAPACITANCE, POSITIVE}, \
    {KOSHI_KEY_AS("circuit", koshi_lumped, parallel, WORD), "how they are joined", .fallback = "series", WORDS("series", "parallel")}

static const koshi_key part_keys[] = {CIRCUIT_KEYS};
const koshi_table koshi_part_table = KOSHI_TABLE("a part", koshi_lumped, part_keys);

static const koshi_key load_keys[] = {
    PLACE_KEYS,
    WIDTH_KEYS,
    CIRCUIT_KEYS,
};
TABLE(load, "a load", koshi_lumped);

static const koshi_key probe_keys[] = {
    PLACE_KEYS,
    {KOSHI_KEY(koshi_lumped, travel, WORD), "on the first probe: the direction of the wave on its line, for S-parameters from probes", WORDS("+x", "-x", "+y", "-y", "+z", "-z")},
};
TABLE(probe, "a probe", koshi_lumped);

static const koshi_key stackup_keys[] = {
    {KOSHI_KEY(koshi_stackup_layer, thickness, NUMBER), "by default the files', or 35 \u00b5m of copper and 10 \u00b5m of mask; 0 leaves a mask out", LENGTH, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_stackup_layer, epsilon, NUMBER), "relative permittivity, at the centre of the band", BETWEEN(1, 1e4)},
    {KOSHI_KEY(koshi_stackup_layer, loss_tangent, NUMBER), "likewise", BETWEEN(0, 1)},
    {KOSHI_KEY(koshi_stackup_layer, material, TEXT), "in place of those two, or of `copper`: a name from `materials`, or a built-in one"},
};
TABLE(stackup, "a layer of a board", koshi_stackup_layer);

static const koshi_key crop_keys[] = {
    {KOSHI_KEY_AS("x", struct koshi_crop_keys, span[0], PAIR), "the range to keep, as the CAD program shows it", LENGTH},
    {KOSHI_KEY_AS("y", struct koshi_crop_keys, span[1], PAIR), "likewise", LENGTH},
};
TABLE(crop, "'crop'", struct koshi_crop_keys);

static const koshi_key board_keys[] = {
    {KOSHI_KEY(struct koshi_board_keys, file, TEXT), "a .kicad_pcb file, or a folder or zip of Gerber and drill files", REQUIRED},
    {KOSHI_KEY(struct koshi_board_keys, stackup, NAMED), "gives or overrides layers: `F.Cu`, `In1.Cu` ... `B.Cu`, `dielectric 1` ..., `F.Mask`, `B.Mask`; or `copper`, `dielectric` or `mask` for all alike", .table = &stackup},
    {KOSHI_KEY(struct koshi_board_keys, crop, RECORD), "cuts a rectangle out of the board", .table = &crop},
    {KOSHI_KEY(struct koshi_board_keys, parts, CUSTOM), "by reference: a value such as `2.7 nH`, a load's circuit, a Touchstone file or `none`; other R, L and C take the board's values. `parts: none` places none", .form = "named values, or ", WORDS("none"), .is_file = koshi_is_touchstone},
    {KOSHI_KEY(struct koshi_board_keys, layers, CUSTOM), "for Gerber files that are not recognised: each file's layer, `Edge.Cuts`, `drill` or `none`", .form = "named words"},
};
static const koshi_table board = {"'board'", sizeof(struct koshi_board_keys), board_keys, KOSHI_COUNT(board_keys), "file"};

static const koshi_key measured_keys[] = {
    {KOSHI_KEY(struct koshi_measured_keys, file, TEXT), "a Touchstone file of S-parameters, whose ports are the model's first ones", REQUIRED},
};
static const koshi_table measured = {"'measured'", sizeof(struct koshi_measured_keys), measured_keys, KOSHI_COUNT(measured_keys), "file"};

static const koshi_key wave_keys[] = {
    {KOSHI_KEY(koshi_plane_wave, theta, NUMBER), "where it comes from, from the z axis", REQUIRED, ANGLE},
    {KOSHI_KEY(koshi_plane_wave, phi, NUMBER), "where it comes from, round from the x axis", .fallback = "0", ANGLE},
    {KOSHI_KEY(koshi_plane_wave, polarization, WORD), "E along -theta (upwards) or +phi, or circular, with the hand as the IEEE defines it", .fallback = "theta", WORDS("theta", "phi", "right", "left")},
    {KOSHI_KEY(koshi_plane_wave, tilt, NUMBER), "turns E about the direction of travel, from -theta towards +phi", .fallback = "0", ANGLE},
};
TABLE(wave, "'plane_wave'", koshi_plane_wave);

static const koshi_key scan_keys[] = {
    {KOSHI_KEY(struct koshi_scan, theta, NUMBER), "where the beam goes, from the z axis", REQUIRED, ANGLE},
    {KOSHI_KEY(struct koshi_scan, phi, NUMBER), "where the beam goes, round from the x axis", .fallback = "0", ANGLE},
};
TABLE(scan, "'scan'", struct koshi_scan);

static const koshi_key pulse_keys[] = {
    {KOSHI_KEY(struct koshi_pulse_keys, shape, WORD), "by default `band`, fitted to the frequencies (`rules: openfdtd`: `gaussian_derivative`)", WORDS("band", "gaussian_derivative", "gaussian")},
    {KOSHI_KEY(struct koshi_pulse_keys, width, NUMBER), "the time from the pulse's start to its middle", TIME, POSITIVE},
};
static const koshi_table pulse = {"'pulse'", sizeof(struct koshi_pulse_keys), pulse_keys, KOSHI_COUNT(pulse_keys), "shape"};

static const koshi_key run_keys[] = {
    {KOSHI_KEY(struct koshi_run_keys, steps, INTEGER), "the step limit; by default 200 times the pulse and a crossing of the mesh", BETWEEN(1, 1e9)},
    {KOSHI_KEY(struct koshi_run_keys, decay, NUMBER), "stop when the fields have fallen to this share of their peak amplitude, or the forecast of their ring-down has settled to it; 0 runs to the step limit and forecasts nothing. By default the forecast must settle to 1e-3, and a small antenna goes on until its resistance has settled", .fallback = "1e-4", BETWEEN(0, 1)},
    {KOSHI_KEY(struct koshi_run_keys, check_every, INTEGER), "steps between stop tests; by default about a period", BETWEEN(1, 1e9)},
    {KOSHI_KEY(struct koshi_run_keys, time_step, NUMBER), "by default 0.99 of the stability limit, or 0.6 to 0.85 with metal other than bare wires", TIME, POSITIVE},
};
TABLE(run, "'run'", struct koshi_run_keys);

static const koshi_key coordinates_keys[] = {
    {KOSHI_KEY_AS("x", koshi_coordinates, at[0], NUMBER), "the nearest mesh line is taken", LENGTH},
    {KOSHI_KEY_AS("y", koshi_coordinates, at[1], NUMBER), "likewise", LENGTH},
    {KOSHI_KEY_AS("z", koshi_coordinates, at[2], NUMBER), "likewise", LENGTH},
};
TABLE(coordinates, "a position", koshi_coordinates);

static const koshi_key pair_keys[] = {
    {KOSHI_KEY(koshi_port_pair, name, TEXT), "used in tables and plots"},
    {KOSHI_KEY_AS("positive", koshi_port_pair, ports[0], INTEGER), "the number of one conductor's port", REQUIRED, BETWEEN(1, 1e6)},
    {KOSHI_KEY_AS("negative", koshi_port_pair, ports[1], INTEGER), "that of the other's, which has the same `impedance`", REQUIRED, BETWEEN(1, 1e6)},
};
TABLE(pair, "a pair of ports", koshi_port_pair);

static const koshi_key weight_keys[] = {
    {KOSHI_KEY(koshi_port_weight, amplitude, NUMBER), "of the port's source, in place of its own", .fallback = "1", .dimension = KOSHI_VOLTAGE},
    {KOSHI_KEY(koshi_port_weight, phase, NUMBER), "by which it leads", .fallback = "0", ANGLE},
    {KOSHI_KEY(koshi_port_weight, delay, NUMBER), "by which it lags, in place of the port's own", .fallback = "0", TIME},
};
static const koshi_table weight = {"a weight", sizeof(koshi_port_weight), weight_keys, KOSHI_COUNT(weight_keys), "amplitude"};

enum { FAR = 1, NEAR = 2, MIXED_MODE = 4, TDR = 8, GROUP_DELAY = 16, BANDS = 32, LOSSES = 64, SAR = 128, CURRENT = 256, NETWORK = MIXED_MODE | TDR | GROUP_DELAY | BANDS };

static const koshi_key output_keys[] = {
    {KOSHI_KEY(koshi_output, type, WORD), "what to compute", REQUIRED, WORDS("far_field", "near_field", "mixed_mode", "tdr", "group_delay", "bands", "losses", "sar", "surface_current")},
    {KOSHI_KEY(koshi_output, frequencies, VALUES), "by default `field_frequencies`, or else the centre of `frequencies`", FREQUENCY, NOT_NEGATIVE, .only = FAR | NEAR | LOSSES | SAR | CURRENT},
    {KOSHI_KEY(koshi_output, step, PAIR), "between angles, or [theta, phi]; by default 5 over the sphere and 1 in a cut", ANGLE, BETWEEN(0.001, 360), .only = FAR},
    {KOSHI_KEY(koshi_output, cut, WORD), "a cut in this plane, in place of the whole sphere", WORDS("yz", "xz", "xy"), .only = FAR},
    {KOSHI_KEY(koshi_output, theta, NUMBER), "a cut at this theta; with `phi`, one direction", ANGLE, .only = FAR},
    {KOSHI_KEY(koshi_output, phi, NUMBER), "a cut at this phi", ANGLE, .only = FAR},
    {KOSHI_KEY(koshi_output, components, WORDS), "the polarisations to draw; the table has them all", .fallback = "total", .words = koshi_polarisation_names, .only = FAR},
    {KOSHI_KEY(koshi_output, realized, FLAG), "draw realised gain, which counts mismatch", .fallback = "false", .only = FAR},
    {KOSHI_KEY(koshi_output, normalize, FLAG), "draw each cut relative to its maximum", .fallback = "false", .only = FAR},
    {KOSHI_KEY_AS("style", koshi_output, cartesian, WORD), "how cuts are drawn", .fallback = "polar", WORDS("polar", "cartesian"), .only = FAR},
    {KOSHI_KEY(koshi_output, object_size, NUMBER), "the model's size beside the pattern in the 3D view", .fallback = "0.5", NOT_NEGATIVE, .only = FAR},
    {KOSHI_KEY(koshi_output, weights, RECORDS), "one for each port: the pattern and the active reflections of all driven at once, added up from their own runs", .table = &weight, .only = FAR},
    {KOSHI_KEY(koshi_output, correlation, FLAG), "also give the envelope correlation of each two ports' patterns", .fallback = "false", .only = FAR},
    {KOSHI_KEY(koshi_output, plane, RECORD), "one coordinate, such as `{x: 30}`", .table = &coordinates, .only = NEAR | CURRENT},
    {KOSHI_KEY(koshi_output, line, RECORD), "two coordinates; with neither `plane` nor `line`, the whole volume", .table = &coordinates, .only = NEAR},
    {KOSHI_KEY_AS("x", koshi_output, span[0], PAIR), "keep only this range", LENGTH, .only = NEAR | CURRENT},
    {KOSHI_KEY_AS("y", koshi_output, span[1], PAIR), "likewise", LENGTH, .only = NEAR | CURRENT},
    {KOSHI_KEY_AS("z", koshi_output, span[2], PAIR), "likewise", LENGTH, .only = NEAR | CURRENT},
    {KOSHI_KEY(koshi_output, field, WORD), "what to draw; all three components are written", .fallback = "e", WORDS("e", "ex", "ey", "ez", "h", "hx", "hy", "hz"), .only = NEAR},
    {KOSHI_KEY(koshi_output, scattered, FLAG), "leave the incident plane wave out", .fallback = "false", .only = NEAR},
    {KOSHI_KEY(koshi_output, frames, INTEGER), "animate a plane over one period, in this many frames", .fallback = "0", BETWEEN(0, 360), .only = NEAR},
    {KOSHI_KEY_AS("palette", koshi_output, grey, WORD), "of a plane's map", .fallback = "color", WORDS("color", "gray"), .only = NEAR},
    {KOSHI_KEY(koshi_output, smooth, FLAG), "interpolate between nodes", .fallback = "true", .only = NEAR},
    {KOSHI_KEY(koshi_output, overlay, FLAG), "outline the geometry on the map", .fallback = "true", .only = NEAR},
    {KOSHI_KEY(koshi_output, views, WORDS), "where a plane or a current is drawn; by default both", WORDS("flat", "3d"), .only = NEAR | CURRENT},
    {KOSHI_KEY(koshi_output, pairs, RECORDS), "differential ports, numbered from 1; the ports that are in none follow them", .table = &pair, .only = NETWORK},
    {KOSHI_KEY(koshi_output, rise_time, NUMBER), "of the step, from 10 to 90 %; by default the shortest that the band allows", TIME, POSITIVE, .only = TDR},
    {KOSHI_KEY(koshi_output, duration, NUMBER), "of the response; by default as long as the fields rang", TIME, POSITIVE, .only = TDR},
    {KOSHI_KEY(koshi_output, match_level, NUMBER), "in dB: a port is matched where its reflection is below this", .fallback = "-10", BETWEEN(-100, -0.01), .only = BANDS},
    {KOSHI_KEY(koshi_output, pass_level, NUMBER), "in dB: a passband ends where transmission is this far from its peak", .fallback = "-3", BETWEEN(-100, -0.01), .only = BANDS},
    {KOSHI_KEY(koshi_output, masses, VALUES), "over which SAR is averaged; by default `[1 g, 10 g]`", .dimension = KOSHI_MASS, POSITIVE, .only = SAR},
    {KOSHI_KEY(koshi_output, decibels, FLAG), "draw in decibels; by default all but near fields are", .only = FAR | NEAR | SAR | CURRENT},
    {KOSHI_KEY(koshi_output, range, PAIR), "the ends of the drawn scale"},
    {KOSHI_KEY(koshi_output, divisions, INTEGER), "of that scale", BETWEEN(1, 100)},
};
TABLE(output, "an output", koshi_output);

static const koshi_key scale_keys[] = {
    {KOSHI_KEY(koshi_scale, range, PAIR), "the ends of the vertical axis", REQUIRED},
    {KOSHI_KEY(koshi_scale, divisions, INTEGER), "of that axis", BETWEEN(1, 100)},
};
static const koshi_table scale = {"a scale", sizeof(koshi_scale), scale_keys, KOSHI_COUNT(scale_keys), "range"};

static const koshi_key plots_keys[] = {
    {KOSHI_KEY(struct koshi_plot_keys, reflection, RECORD), "a fixed scale, in dB", .table = &scale},
    {KOSHI_KEY(struct koshi_plot_keys, impedance, RECORD), "in ohm", .table = &scale},
    {KOSHI_KEY(struct koshi_plot_keys, admittance, RECORD), "in mS", .table = &scale},
    {KOSHI_KEY(struct koshi_plot_keys, s_parameters, RECORD), "in dB", .table = &scale},
    {KOSHI_KEY(struct koshi_plot_keys, coupling, RECORD), "in dB", .table = &scale},
    {KOSHI_KEY(struct koshi_plot_keys, frequency_divisions, INTEGER), "of the frequency axis", BETWEEN(1, 100)},
    {KOSHI_KEY(struct koshi_plot_keys, geometry_only, FLAG), "draw the model and stop, as `koshi check -o` does", .fallback = "false"},
};
TABLE(plots, "'plots'", struct koshi_plot_keys);

static const koshi_key optimize_keys[] = {
    {KOSHI_KEY(struct koshi_optimize_keys, vary, CUSTOM), "parameters and their bounds, as `name: {min: 1, max: 2}`; each starts from its value in `parameters`", REQUIRED, .form = "named bounds"},
    {KOSHI_KEY(struct koshi_optimize_keys, minimize, TEXT), "an expression of results, such as `s_db(1, 1, 2.45)`"},
    {KOSHI_KEY(struct koshi_optimize_keys, maximize, TEXT), "in place of `minimize`"},
    {KOSHI_KEY(struct koshi_optimize_keys, goal, NUMBER), "stop as soon as the expression is this good"},
    {KOSHI_KEY(struct koshi_optimize_keys, tolerance, NUMBER), "stop when each parameter is settled to this share of its range", .fallback = "0.01", BETWEEN(1e-9, 0.5)},
    {KOSHI_KEY(struct koshi_optimize_keys, evaluations, INTEGER), "the most models to solve; by default 50 for each parameter", BETWEEN(1, 1e6)},
    {KOSHI_KEY_AS("method", struct koshi_optimize_keys, uses_simplex, WORD), "a trust region with a model of the results, or Nelder and Mead's simplex", .fallback = "trust_region", WORDS("trust_region", "simplex")},
};
TABLE(optimize, "'optimize'", struct koshi_optimize_keys);

static const koshi_key refine_keys[] = {
    {KOSHI_KEY(struct koshi_refine_keys, factors, VALUES), "by which every cell is divided, rising; by default 1, 1.4 and 2", BETWEEN(0.1, 100)},
};
static const koshi_table refine = {"'refine'", sizeof(struct koshi_refine_keys), refine_keys, KOSHI_COUNT(refine_keys), "factors"};

static const koshi_key model_keys[] = {
    KOSHI_ENVELOPE_KEYS,
    KOSHI_SWEEP_KEY,
    {KOSHI_KEY(koshi_model, frequencies, VALUES), "for impedance, S-parameters and cross sections; they also set the pulse", FREQUENCY, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_model, field_frequencies, VALUES), "for outputs that name none; if given, cross sections use these", FREQUENCY, NOT_NEGATIVE},
    {KOSHI_KEY(koshi_model, mesh, RECORD), "the grid, which also bounds the model; by default automatic", .table = &mesh},
    {KOSHI_KEY(koshi_model, boundary, CUSTOM), "one word, or `{x: word, z: [low, high]}` by axis and face; by default `pml` (`rules: openfdtd`: `mur`)", .words = koshi_wall_names},
    {KOSHI_KEY(koshi_model, symmetry, RECORD), "planes of symmetry: the whole model is drawn, and a half, quarter or eighth is solved", .table = &symmetry},
    {KOSHI_KEY(koshi_model, pml, RECORD), "the absorbing layers", .table = &pml},
    {KOSHI_KEY(koshi_model, materials, NAMED), "up to 254", .table = &material},
    {KOSHI_KEY(koshi_model, geometry, RECORDS), "shapes; later ones win", .table = &shape},
    {KOSHI_KEY(koshi_model, board, RECORD), "a circuit board, which the shapes are painted over", .table = &board},
    {KOSHI_KEY(koshi_model, ports, RECORDS), "lumped, microstrip, waveguide and mode ports", .table = &port},
    {KOSHI_KEY(koshi_model, excite, CUSTOM), "one port at a time with the others terminated, or all at once; or a list of the ports to drive in turn, by number or name. By default `each`", .words = koshi_excite_words},
    {KOSHI_KEY(koshi_model, pulse, RECORD), "the ports' waveform", .table = &pulse},
    {KOSHI_KEY(koshi_model, scan, RECORD), "with periodic walls: phases the cells' ports to steer the array's beam", .table = &scan},
    {KOSHI_KEY(koshi_model, plane_wave, RECORD), "a wave of 1 V/m, in place of ports", .table = &wave},
    {KOSHI_KEY(koshi_model, loads, RECORDS), "lumped R, L and C", .table = &load},
    {KOSHI_KEY(koshi_model, probes, RECORDS), "voltage probes", .table = &probe},
    {KOSHI_KEY(koshi_model, run, RECORD), "when to stop", .table = &run},
    {KOSHI_KEY(koshi_model, outputs, RECORDS), "far and near fields, the figures of networks, losses, SAR and currents", .table = &output, .most = 1000},
    {KOSHI_KEY(koshi_model, measured, RECORD), "drawn beside the S-parameters and on the Smith chart", .table = &measured},
    {KOSHI_KEY(koshi_model, plots, RECORD), "scales of the plots against frequency", .table = &plots},
    {KOSHI_KEY(koshi_model, optimize, RECORD), "what `koshi optimize` searches for", .table = &optimize},
    {KOSHI_KEY(koshi_model, refine, RECORD), "the meshes that `koshi refine` solves", .table = &refine},
    {KOSHI_KEY_AS("rules", koshi_model, openfdtd, WORD), "`openfdtd` gives that program's numbers, faults included", .fallback = "accurate", WORDS("accurate", "openfdtd")},
};
// clang-format on

const koshi_table koshi_fdtd_schema = KOSHI_TABLE("the model", koshi_model, model_keys);
