/* Materials by name, built in or the user's, and what their numbers mean. */
#ifndef KOSHI_PARSER_FDTD_MATERIALS_H
#define KOSHI_PARSER_FDTD_MATERIALS_H

#include "kernels/fdtd/grid.h"
#include "parser/fdtd/model.h"

#include <complex.h>

/* Puts vacuum and the conductor first, as KOSHI_VACUUM and KOSHI_CONDUCTOR, and turns loss tangents into poles. */
koshi_status koshi_complete_materials(koshi_model *model);

/* Sets the shape's material number, or makes it a metal. A built-in material joins the model's when it is first named.
 */
koshi_status koshi_assign_material(koshi_model *model, const char *name, koshi_position where, koshi_shape *shape);

/* Whether conduction outweighs all else across the band, so that a surface impedance can stand for the material. */
bool koshi_is_good_conductor(const koshi_model *model, const koshi_material *material);
double koshi_central_skin_depth(const koshi_model *model, const koshi_material *material); /* at the band's centre */
bool koshi_lines_resolve_skin(const koshi_model *model, const koshi_material *material);   /* those given by hand */

/* The shape becomes the conductor, with the material's surface impedance. */
void koshi_make_metal(const koshi_material *material, koshi_shape *shape);

/* Relative, for the time factor exp(+j omega t). */
double complex koshi_permittivity(const koshi_material *material, double frequency);

int koshi_pole_count(const koshi_material *material);
bool koshi_material_is_dispersive(const koshi_material *material);
bool koshi_material_is_lossy(const koshi_material *material); /* to E */
bool koshi_material_amplifies(const koshi_material *material);
bool koshi_differs_by_axis(const koshi_material *material); /* an anisotropic one, or one axis of it */
bool koshi_material_is_magnetic(const koshi_material *material);

#endif
