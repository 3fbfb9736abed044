"""True displacement: materials move their meshes' vertices before the BVH is built."""
