"""What a render learns about its scene from pilot renders, before it spends its samples."""
