"""The colours of every chart, which colour-blind readers can tell apart."""

# Okabe and Ito's, without the black and the yellow, which each vanish on one of the themes.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
# With six from Paul Tol's schemes, for areas that lie side by side.
MANY = (*PALETTE, "#882255", "#DDCC77", "#8172D5", "#117733", "#FFAABB", "#999933")
GREY = "#8A8F98"
