fovea: 1
about: SIFT at Lowe's keypoints, which survive a turn and a change of scale.
inputs: [image]
params: {side: 1024, count: 4000}
nodes:
  photo:  {use: photo.yaml, in: image, with: {side: $side}}
  points: {use: detector.dog, in: photo, with: {max_points: $count, contrast: 0.02}}
  sift:   {use: descriptor.sift, in: {image: photo, keypoints: points}}
outputs: {features: sift, image: photo}
