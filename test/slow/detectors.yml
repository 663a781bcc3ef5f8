# Small detectors, in the terms of PaddleDetection's configuration files.

ppyoloe:
  architecture: PPYOLOE
  PPYOLOE: {backbone: CSPResNet, neck: CustomCSPPAN, yolo_head: PPYOLOEHead, post_process: null}
  depth_mult: 0.33
  width_mult: 0.25
  CSPResNet: {use_large_stem: true, use_alpha: true}
  CustomCSPPAN: {out_channels: [768, 384, 192], act: swish, spp: true}
  PPYOLOEHead:
    nms: {name: MultiClassNMS, nms_top_k: 100, keep_top_k: 20, score_threshold: 0.01, nms_threshold: 0.7}

picodet:
  architecture: PicoDet
  PicoDet: {backbone: LCNet, neck: LCPAN, head: PicoHeadV2}
  LCNet: {scale: 0.35}
  LCPAN: {out_channels: 96, num_features: 4}
  PicoHeadV2:
    conv_feat: {name: PicoFeat, feat_in: 96, num_fpn_stride: 4, share_cls_reg: true, use_se: true}
    fpn_stride: [8, 16, 32, 64]
    loss_class: VarifocalLoss
    reg_max: 7
    cell_offset: 0.5
    nms: {name: MultiClassNMS, nms_top_k: 100, keep_top_k: 20, score_threshold: 0.025, nms_threshold: 0.6}

yolov3:
  architecture: YOLOv3
  YOLOv3: {backbone: MobileNet, neck: YOLOv3FPN, yolo_head: YOLOv3Head, post_process: BBoxPostProcess}
  MobileNet: {scale: 0.5, extra_block_filters: []}
  BBoxPostProcess:
    decode: {name: YOLOBox}
    nms: {name: MultiClassNMS, nms_top_k: 100, keep_top_k: 20, score_threshold: 0.01, nms_threshold: 0.45}

ssd:
  architecture: SSD
  SSD: {backbone: MobileNet, ssd_head: SSDHead, post_process: BBoxPostProcess}
  MobileNet: {with_extra_blocks: true, feature_maps: [11, 13, 14, 15, 16, 17]}
  SSDHead: {anchor_generator: {name: AnchorGeneratorSSD}}
  BBoxPostProcess:
    decode: {name: SSDBox}
    nms: {name: MultiClassNMS, nms_top_k: 100, keep_top_k: 20, score_threshold: 0.01, nms_threshold: 0.45}

fcos:
  architecture: FCOS
  FCOS: {backbone: ResNet, neck: FPN, fcos_head: FCOSHead}
  ResNet: {depth: 18, return_idx: [1, 2, 3]}
  FPN: {out_channel: 64, spatial_scales: [0.125, 0.0625, 0.03125], extra_stage: 2, has_extra_convs: true, use_c5: false}
  FCOSHead:
    fcos_feat: {name: FCOSFeat, feat_in: 64, feat_out: 256, num_convs: 2, norm_type: gn}
    nms: {name: MultiClassNMS, nms_top_k: 100, keep_top_k: 20, score_threshold: 0.025, nms_threshold: 0.6}

mask_rcnn:
  architecture: MaskRCNN
  MaskRCNN:
    backbone: ResNet
    neck: FPN
    rpn_head: RPNHead
    bbox_head: BBoxHead
    mask_head: MaskHead
    bbox_post_process: BBoxPostProcess
    mask_post_process: MaskPostProcess
  ResNet: {depth: 18}
  FPN: {out_channel: 32}
  RPNHead:
    anchor_generator: {anchor_sizes: [[32], [64], [128], [256], [512]], strides: [4, 8, 16, 32, 64]}
    test_proposal: {min_size: 0.0, nms_thresh: 0.7, pre_nms_top_n: 50, post_nms_top_n: 30}
  BBoxHead:
    head: TwoFCHead
    bbox_assigner: BBoxAssigner
    roi_extractor: {resolution: 7, sampling_ratio: 0, aligned: true}
  TwoFCHead: {out_channel: 64}
  BBoxPostProcess:
    decode: RCNNBox
    nms: {name: MultiClassNMS, keep_top_k: 10, score_threshold: 0.05, nms_threshold: 0.5}
  MaskHead:
    head: MaskFeat
    roi_extractor: {resolution: 14, sampling_ratio: 0, aligned: true}
  MaskFeat: {num_convs: 2, out_channel: 32}
