title: English and French interface messages of JupyterLab and Plone
terms: BSD-3-Clause (JupyterLab) and GPL-2.0 (Plone).
citation: Translated by the contributors to Project Jupyter and to Plone
packages:
  - requirement: jupyterlab-language-pack-fr-FR==4.5.post3
    folder: jupyterlab_language_pack_fr_FR/locale/fr_FR/LC_MESSAGES
    files: ["*.mo"]
    sha256: eafecf5dc9f50b28d2bb4ecd53c4f72af9f1846efec2ecb29833dfd655c7c7ab
  - requirement: plone.app.locales==7.0.4
    folder: plone/app/locales/locales/fr/LC_MESSAGES
    files: ["plone.po", "cmf*.po", "plonelocales.po", "widgets.po"]  # not the front page, which is one long HTML text
    sha256: 51fb886333738e134dc7ee07d70c3edf6275568246432582ef9f00eabd4fdfa5
layout: {format: gettext}
