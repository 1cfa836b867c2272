"""The generative model of discourse (Arora, Li, Liang, Ma and Risteski 2018), and its uses."""
