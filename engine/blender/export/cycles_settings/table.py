"""Every setting that Cycles reads, and what Seidel does about it. docs/cycles.md follows this.

The table serves Blender 4.2 to 5.3, so any one Blender lacks some of its properties.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import conditions as when
from .conditions import Condition


class Named(NamedTuple):
    """A setting that Seidel ignores, and the note that it gets when it is set and it matters."""

    remark: str
    conditions: tuple[Condition, ...] = ()  # It matters when all of them hold.
    default: Any = None  # Where a new owner's value is not the default that Blender declares.
    # Whether the scene lets it act at all. Asked once, which saves reading it on every object.
    is_enabled: Callable[[Any], bool] = lambda scene: True


class Group(NamedTuple):
    """The properties of one struct. Names are separated by spaces."""

    honoured: str = ""
    # These leave the converged picture alone: they say how Cycles samples, denoises or computes.
    sampling: str = ""
    named: Mapping[str, Named] = {}
    # These act only through a feature that has a note of its own. The key names that feature.
    named_with: Mapping[str, str] = {}

    @property
    def names(self) -> list[str]:
        listed = self.honoured, self.sampling, *self.named_with.values(), *self.named
        return " ".join(listed).split()


def _ignored(label: str, *conditions: Condition, instead: str = "", default: Any = None) -> Named:
    return Named(f"Cycles' {label} is ignored{instead and ': '}{instead}", conditions, default)


def _bounces(label: str, *conditions: Condition) -> Named:
    return _ignored(f"limit on {label}", *conditions, instead="paths end at Seidel's Max Depth")


def _clamp(label: str) -> Named:
    return _ignored(label, when.is_not_zero, when.has_surfaces, instead="all light is kept")


def _smaller_textures(label: str, *conditions: Condition) -> Named:
    return _ignored(label, when.is_simplified, *conditions, instead="images keep their size")


def _caustics(label: str, condition: Condition) -> Named:
    return Named(f"{label} Caustics are off for Cycles, but Seidel renders them", (condition,))


def _culling(label: str, switch: str) -> Named:
    return _ignored(label)._replace(
        is_enabled=lambda scene: scene.render.use_simplify and getattr(scene.cycles, switch)
    )


_PIXEL_FILTER = _ignored("pixel filter", when.filters_differ, instead="Seidel's is under Film")

# The keys are data paths that start at a kind of owner. The Cycles add-on's groups are listed in
# full, so a property that is missing here is a new one, and gets a note whenever it is set.
OF_THE_ADD_ON: Mapping[str, Group] = {
    "scene.cycles": Group(
        honoured="""
            film_exposure film_transparent_glass film_transparent_roughness
            rolling_shutter_type rolling_shutter_duration
            dicing_rate preview_dicing_rate dicing_camera offscreen_dicing_scale max_subdivisions
        """,
        sampling="""
            device feature_set shading_system bake_type preview_pause use_auto_tile tile_size
            samples preview_samples use_layer_samples time_limit seed use_animated_seed
            use_sample_subset sample_offset sample_subset_length sampling_pattern
            scrambling_distance preview_scrambling_distance auto_scrambling_distance
            use_adaptive_sampling adaptive_threshold adaptive_min_samples
            use_preview_adaptive_sampling preview_adaptive_threshold preview_adaptive_min_samples
            use_light_tree light_sampling_threshold direct_light_sampling_type
            min_light_bounces min_transparent_bounces
            use_denoising denoiser denoising_prefilter denoising_quality denoising_input_passes
            denoising_use_gpu use_preview_denoising preview_denoiser preview_denoising_prefilter
            preview_denoising_quality preview_denoising_input_passes preview_denoising_use_gpu
            preview_denoising_start_sample preview_denoising_upscale_quality
            use_guiding use_deterministic_guiding use_surface_guiding use_volume_guiding
            use_guiding_direct_light use_guiding_mis_weights guiding_distribution_type
            guiding_directional_sampling_type guiding_training_samples guiding_roughness_threshold
            surface_guiding_probability volume_guiding_probability
            volume_biased volume_step_rate volume_preview_step_rate volume_max_steps
            debug_bvh_type debug_bvh_layout debug_bvh_time_steps debug_use_spatial_splits
            debug_use_hair_bvh debug_use_compact_bvh debug_use_cpu_avx2 debug_use_cpu_sse42
            debug_use_optix_debug debug_use_cuda_adaptive_compile debug_use_hip_adaptive_compile
            debug_use_metal_adaptive_compile debug_use_texture_cache_eviction
            debug_texture_cache_preserve_unused
        """,
        named={
            "max_bounces": _bounces("Max Bounces", when.cuts_paths, when.has_surfaces),
            "diffuse_bounces": _bounces("Diffuse Bounces", when.cuts_paths, when.has_surfaces),
            "glossy_bounces": _bounces("Glossy Bounces", when.cuts_paths, when.has_reflection),
            "transmission_bounces": _bounces(
                "Transmission Bounces", when.cuts_paths, when.has_transmission
            ),
            "volume_bounces": _bounces(
                "Volume Bounces", when.is_under_max_depth, when.has_scattering
            ),
            "transparent_max_bounces": _ignored(
                "limit on Transparent Max Bounces", when.is_lowered, when.has_transparency
            ),
            "sample_clamp_direct": _clamp("Clamp Direct"),
            "sample_clamp_indirect": _clamp("Clamp Indirect"),
            "blur_glossy": _ignored(
                "Filter Glossy", when.is_not_zero, when.has_specular, instead="caustics stay sharp"
            ),
            "caustics_reflective": _caustics("Reflective", when.has_reflection),
            "caustics_refractive": _caustics("Refractive", when.has_refraction),
            "use_fast_gi": _ignored(
                "Fast GI Approximation", when.has_surfaces, instead="all bounces are traced"
            ),
            "pixel_filter_type": _PIXEL_FILTER,
            "filter_width": _PIXEL_FILTER,
            "use_pixel_jitter": _ignored("Pixel Jitter"),
            "texture_limit": _smaller_textures(
                "Viewport Texture Limit", when.is_viewport, when.has_larger_images
            ),
            "texture_limit_render": _smaller_textures(
                "Render Texture Limit", when.is_final, when.has_larger_images
            ),
            "texture_resolution": _smaller_textures(
                "Viewport Texture Resolution", when.is_viewport, when.has_images
            ),
            "texture_resolution_render": _smaller_textures(
                "Render Texture Resolution", when.is_final, when.has_images
            ),
        },
        named_with={
            "Fast GI": "fast_gi_method ao_bounces ao_bounces_render",
            "culling": "use_camera_cull camera_cull_margin use_distance_cull distance_cull_margin",
        },
    ),
    "scene.cycles_curves": Group(honoured="shape subdivisions"),
    "view_layer.cycles": Group(
        honoured="""
            use_pass_shadow_catcher use_pass_volume_direct use_pass_volume_indirect
            pass_debug_sample_count denoising_store_passes
        """,
        sampling="use_denoising",
        named_with={
            "missing passes": """
                use_pass_volume_scatter use_pass_volume_transmit use_pass_volume_majorant
                pass_render_time denoising_store_motion_passes denoising_pass_follow_reflections
                denoising_pass_use_albedo_roughness_weighting
            """
        },
    ),
    "object.cycles": Group(
        honoured="""
            use_motion_blur use_deform_motion motion_steps shadow_terminator_offset
            shadow_terminator_geometry_offset use_adaptive_subdivision dicing_rate
        """,
        sampling="is_caustics_caster is_caustics_receiver",
        named={
            "use_camera_cull": _culling("Camera Culling", "use_camera_cull"),
            "use_distance_cull": _culling("Distance Culling", "use_distance_cull"),
        },
        named_with={
            "Fast GI": "ao_distance",
        },
    ),
    "mesh.cycles": Group(),
    "camera.cycles_custom": Group(),
    "light.cycles": Group(
        honoured="is_portal",
        sampling="is_caustics_light",
        named={
            "max_bounces": _bounces("a light's Max Bounces", when.cuts_a_lights_paths),
            "use_multiple_importance_sampling": Named(
                "Multiple Importance is off for Cycles, but Seidel's mirrors show the light",
                (when.can_be_mirrored,),
            ),
        },
    ),
    "world.cycles": Group(
        sampling="""
            sampling_method sample_map_resolution is_caustics_light volume_sampling
            volume_step_size homogeneous_volume volume_interpolation
        """,
        named={
            "max_bounces": _bounces("the world's Max Bounces", when.cuts_a_lights_paths),
            "use_shadows": Named(
                "The world's Cast Shadow is off for Cycles, but Seidel renders its shadows",
                (when.has_surfaces,),
            ),
        },
    ),
    "world.cycles_visibility": Group(
        honoured="camera diffuse glossy transmission scatter",
        sampling="shadow",
    ),
    "material.cycles": Group(
        honoured="volume_interpolation",
        sampling="emission_sampling volume_sampling volume_step_rate homogeneous_volume",
        named={
            "use_bump_map_correction": Named(
                "a material's Bump Map Correction is off for Cycles, but Seidel applies it",
                (when.has_bump,),
            )
        },
    ),
    "shading.cycles": Group(
        sampling="show_active_pixels",
        named={"render_pass": _ignored("Render Pass", instead="the viewport shows Combined")},
    ),
}

# Blender's own structs hold much that no renderer reads, so these list only what Cycles does.
OF_BLENDER: Mapping[str, Group] = {
    "scene.render": Group(
        honoured="""
            resolution_x resolution_y resolution_percentage pixel_aspect_x pixel_aspect_y
            use_border film_transparent dither_intensity use_compositing use_sequencer
            use_multiview use_freestyle use_motion_blur motion_blur_shutter motion_blur_position
            motion_blur_shutter_curve
            use_simplify simplify_subdivision simplify_subdivision_render use_simplify_normals
            simplify_child_particles simplify_child_particles_render
            threads threads_mode use_persistent_data preview_pixel_size
        """,
        sampling="use_texture_cache use_auto_generate_texture_cache",
        named={
            "simplify_volumes": _ignored(
                "Volume Resolution",
                when.is_simplified,
                when.is_viewport,
                when.has_voxels,
                instead="grids keep all their voxels",
            )
        },
    ),
    "view_layer": Group(
        honoured="""
            samples material_override world_override use_sky use_solid use_strand use_motion_blur
            use_freestyle use_grease_pencil pass_alpha_threshold use_pass_combined use_pass_z
            use_pass_position use_pass_normal use_pass_uv use_pass_object_index
            aovs lightgroups use_pass_mist use_pass_vector use_pass_emit use_pass_environment
            use_pass_diffuse_direct use_pass_diffuse_indirect use_pass_diffuse_color
            use_pass_glossy_direct use_pass_glossy_indirect use_pass_glossy_color
            use_pass_transmission_direct use_pass_transmission_indirect use_pass_transmission_color
            use_pass_cryptomatte_object use_pass_cryptomatte_material use_pass_cryptomatte_asset
            pass_cryptomatte_depth use_pass_ambient_occlusion use_pass_material_index use_volumes
        """,
        named_with={
            "missing passes": "use_pass_grease_pencil",
        },
    ),
    "object": Group(
        honoured="""
            hide_render hide_viewport visible_camera visible_diffuse visible_glossy
            visible_transmission visible_shadow visible_volume_scatter
            is_holdout is_shadow_catcher pass_index color lightgroup
            shadow_terminator_geometry_offset shadow_terminator_shading_offset
        """,
        named_with={
            "the Raycast node": "visible_raycast",
        },
    ),
    "object.light_linking": Group(honoured="receiver_collection blocker_collection"),
    "light_object": Group(
        named={
            "is_shadow_catcher": Named(
                "a light's Shadow Catcher switch is off for Cycles, but Seidel takes it to be on",
                (when.has_shadow_catcher,),
                default=True,
            )
        }
    ),
    "subdivision_modifier": Group(
        honoured="""
            use_adaptive_subdivision adaptive_space adaptive_pixel_size adaptive_object_edge_length
        """
    ),
    "camera": Group(
        honoured="""
            type lens ortho_scale sensor_fit sensor_width sensor_height shift_x shift_y clip_start
            clip_end panorama_type fisheye_fov fisheye_lens latitude_min latitude_max longitude_min
            longitude_max fisheye_polynomial_k0 fisheye_polynomial_k1 fisheye_polynomial_k2
            fisheye_polynomial_k3 fisheye_polynomial_k4 central_cylindrical_radius
            central_cylindrical_range_u_min central_cylindrical_range_u_max
            central_cylindrical_range_v_min central_cylindrical_range_v_max
        """,
        named_with={"custom cameras": "custom_mode custom_shader custom_filepath"},
    ),
    "camera.dof": Group(
        honoured="""
            use_dof focus_object focus_subtarget focus_distance aperture_fstop aperture_blades
            aperture_rotation aperture_ratio
        """
    ),
    "camera.stereo": Group(
        honoured="""
            convergence_mode convergence_distance interocular_distance pivot use_spherical_stereo
            use_pole_merge pole_merge_angle_from pole_merge_angle_to
        """
    ),
    "light": Group(
        honoured="""
            type color energy exposure normalize use_temperature temperature temperature_color
            use_shadow shadow_soft_size use_soft_falloff spot_size spot_blend shape size size_y
            spread angle
        """
    ),
    "world": Group(honoured="color lightgroup mist_settings"),
    "world.light_settings": Group(honoured="distance", named_with={"Fast GI": "ao_factor"}),
    "material": Group(
        honoured="diffuse_color pass_index use_transparent_shadow displacement_method",
    ),
    "shading": Group(
        named={
            "use_scene_lights_render": Named(
                "Scene Lights is off, but the viewport shows them", default=True
            ),
            "use_scene_world_render": Named(
                "Scene World is off, but the viewport shows it", default=True
            ),
        },
        named_with={
            "Scene World": "studiolight_intensity studiolight_rotate_z studiolight_background_alpha"
        },
    ),
}
