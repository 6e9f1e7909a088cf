"""Meta's SAM modules in each size, and the hub's names for their weights."""

from functools import partial

from torch import Tensor, nn

from ...io.weights import Renames, rename_keys

SIZES: dict[str, dict] = {
    "base": dict(width=768, depth=12, heads=12, global_blocks=(2, 5, 8, 11)),
    "large": dict(width=1024, depth=24, heads=16, global_blocks=(5, 11, 17, 23)),
    "huge": dict(width=1280, depth=32, heads=16, global_blocks=(7, 15, 23, 31)),
}
_HUB_RENAMES: Renames = (
    (r"^vision_encoder\.layers\.", "image_encoder.blocks."),
    (r"^vision_encoder\.", "image_encoder."),
    (r"\.patch_embed\.projection\.", ".patch_embed.proj."),
    (r"\.neck\.conv1\.", ".neck.0."),
    (r"\.neck\.layer_norm1\.", ".neck.1."),
    (r"\.neck\.conv2\.", ".neck.2."),
    (r"\.neck\.layer_norm2\.", ".neck.3."),
    (
        r"^shared_image_embedding\.positional_embedding",
        "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix",
    ),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"\.upscale_conv1\.", ".output_upscaling.0."),
    (r"\.upscale_layer_norm\.", ".output_upscaling.1."),
    (r"\.upscale_conv2\.", ".output_upscaling.3."),
    (r"\.layer_norm", ".norm"),
    # The hub's three-layer MLPs are proj_in, layers.0 and proj_out.
    (r"(_head|_mlps\.\d)\.layers\.0\.", r"\1.layers.1."),
    (r"\.proj_in\.", ".layers.0."),
    (r"(_head|_mlps\.\d)\.proj_out\.", r"\1.layers.2."),
)


def to_meta_names(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return rename_keys(tensors, _HUB_RENAMES) if "vision_encoder.pos_embed" in tensors else tensors


def build_encoder(width: int, depth: int, heads: int, global_blocks: tuple[int, ...]) -> nn.Module:
    from segment_anything.modeling import ImageEncoderViT

    return ImageEncoderViT(
        embed_dim=width,
        depth=depth,
        num_heads=heads,
        global_attn_indexes=global_blocks,
        norm_layer=partial(nn.LayerNorm, eps=1e-6),
        use_rel_pos=True,
        window_size=14,
    )


def build_sam(architecture: dict, canvas: int) -> nn.Module:
    from segment_anything.modeling import MaskDecoder, PromptEncoder, TwoWayTransformer

    prompt_encoder = PromptEncoder(256, (canvas // 16, canvas // 16), (canvas, canvas), mask_in_chans=16)
    del prompt_encoder.mask_downscaling  # Only points are prompted.
    transformer = TwoWayTransformer(depth=2, embedding_dim=256, num_heads=8, mlp_dim=2048)
    return nn.ModuleDict(
        dict(
            image_encoder=build_encoder(**architecture),
            prompt_encoder=prompt_encoder,
            mask_decoder=MaskDecoder(transformer_dim=256, transformer=transformer),
        )
    )
