title: MPQA 1.2 opinion expressions, as prepared by Irsoy and Cardie
terms: For research only. The first address is the authors' own at Cornell, the second a third party's copy.
restricted: true
citation: Wiebe et al. 2005; Irsoy and Cardie 2014
layout: {format: mpqa}
urls:
  - http://www.cs.cornell.edu/~oirsoy/files/mpqa-drnt
  - https://raw.githubusercontent.com/user1634/deep-recurrent/9aaca16c5630639c8121b8fc9a08d7af4e53638b
files:
  mpqa-opexps.tar.gz: 7616544220c267cacc4d12d2e08a83ce7254b6d4fab6469623c02aced62976ba
