name: napari-fet
display_name: Facial Expression Transfer
categories: ["Image Processing", "Annotation", "Visualization"]
contributions:
  commands:
    - id: napari-fet.transfer
      title: Transfer expression
      python_name: napari_fet.plugin.transfer.widget:TransferWidget
    - id: napari-fet.gallery
      title: Expression gallery
      python_name: napari_fet.plugin.gallery.widget:GalleryWidget
    - id: napari-fet.workbench
      title: Landmark workbench
      python_name: napari_fet.plugin.workbench.widget:WorkbenchWidget
    - id: napari-fet.mesh
      title: Mesh
      python_name: napari_fet.plugin.tools.mesh:MeshWidget
    - id: napari-fet.bands
      title: Wavelet bands
      python_name: napari_fet.plugin.tools.bands:BandsWidget
    - id: napari-fet.animation
      title: Animate
      python_name: napari_fet.plugin.animate.widget:AnimationWidget
    - id: napari-fet.frontal
      title: Frontalize
      python_name: napari_fet.plugin.frontalize.widget:FrontalWidget
    - id: napari-fet.precision
      title: Measure landmarks
      python_name: napari_fet.plugin.workbench.precision:PrecisionWidget
    - id: napari-fet.batch
      title: Batch
      python_name: napari_fet.plugin.batch.widget:BatchWidget
    - id: napari-fet.read_landmarks
      title: Read landmarks
      python_name: napari_fet.plugin.landmarks.files:get_reader
    - id: napari-fet.read_picture
      title: Read a picture
      python_name: napari_fet.plugin.picture_files:get_reader
    - id: napari-fet.write_landmarks
      title: Write landmarks
      python_name: napari_fet.plugin.landmarks.files:write_points
    - id: napari-fet.read_workspace
      title: Open a workspace
      python_name: napari_fet.plugin.workspace:get_reader
    - id: napari-fet.read_expression
      title: Open an expression
      python_name: napari_fet.plugin.expressions:get_reader
    - id: napari-fet.sample_smile
      title: A smile and four targets
      python_name: napari_fet.plugin.samples:smile
    - id: napari-fet.sample_photographs
      title: Real photographs (download)
      python_name: napari_fet.plugin.samples:photographs
    - id: napari-fet.sample_emotions
      title: Six emotions
      python_name: napari_fet.plugin.samples:emotions
    - id: napari-fet.sample_keyframes
      title: Four keyframes
      python_name: napari_fet.plugin.samples:keyframes
    - id: napari-fet.sample_grainy
      title: A grainy source
      python_name: napari_fet.plugin.samples:grainy
    - id: napari-fet.sample_turned
      title: A turned face
      python_name: napari_fet.plugin.samples:turned
  widgets:
    - { command: napari-fet.transfer, display_name: Transfer expression, tabify: true }
    - { command: napari-fet.gallery, display_name: Expression gallery, tabify: true }
    - { command: napari-fet.workbench, display_name: Landmark workbench, tabify: true }
    - { command: napari-fet.mesh, display_name: Mesh, tabify: true }
    - { command: napari-fet.bands, display_name: Wavelet bands, tabify: true }
    - { command: napari-fet.animation, display_name: Animate, tabify: true }
    - { command: napari-fet.frontal, display_name: Frontalize, tabify: true }
    - { command: napari-fet.precision, display_name: Measure landmarks, tabify: true }
    - { command: napari-fet.batch, display_name: Batch, tabify: true }
  readers:
    - command: napari-fet.read_landmarks
      # No pattern of napari's own reader, such as *.csv, may be here: it would ask which to use.
      filename_patterns: ["*.ljson", "*.pts", "*.xml", "*.txt", "*.tem"]
    - command: napari-fet.read_picture
      filename_patterns: ["*.heic", "*.heif", "*.hif", "*.avif", "*.pnm"]
    - command: napari-fet.read_workspace
      filename_patterns: ["*.fet"]
    - command: napari-fet.read_expression
      filename_patterns: ["*.expression"]
  writers:
    - command: napari-fet.write_landmarks
      display_name: Face landmarks
      layer_types: ["points"]
      filename_extensions: [".ljson", ".pts", ".xml", ".csv"]
  sample_data:
    - { command: napari-fet.sample_smile, key: smile, display_name: A smile and four targets }
    - { command: napari-fet.sample_photographs, key: photographs, display_name: Real photographs (download) }
    - { command: napari-fet.sample_emotions, key: emotions, display_name: Six emotions }
    - { command: napari-fet.sample_keyframes, key: keyframes, display_name: Four keyframes }
    - { command: napari-fet.sample_grainy, key: grainy, display_name: A grainy source }
    - { command: napari-fet.sample_turned, key: turned, display_name: A turned face }
