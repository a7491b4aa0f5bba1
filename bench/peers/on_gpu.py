"""The GPU peers, in float64. Each function fits rows that are on the device already."""

from collections.abc import Callable
from typing import Any

import torch

from peers.problem import LAMBDA2, Array, Problem


class Placed:
    """A problem on a device."""

    def __init__(self, problem: Problem, device: str) -> None:
        self.device = torch.device(device)
        self.noise = problem.sigma**2
        self.x, self.y, self.weights, self.biases = map(
            self.place, (problem.x, problem.y, problem.weights, problem.biases)
        )

    def place(self, values: Array) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    def hidden(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sigmoid(torch.addmm(self.biases, x, self.weights))

    def features(self, x: torch.Tensor) -> torch.Tensor:
        h = self.hidden(x)
        z = torch.nn.functional.normalize(h - h.mean(dim=1, keepdim=True), dim=1)
        return torch.cat([z, torch.ones_like(z[:, :1])], dim=1) * 0.5**0.5


def streamed_mean(problem: Placed, at: Array, chunk: int) -> Array:
    """The mean of `--method correlation`, by the normal equations."""
    width = len(problem.biases) + 1
    gram = problem.noise * torch.eye(width, dtype=torch.float64, device=problem.device)
    moments = torch.zeros_like(gram[:, :1])
    for x, y in zip(problem.x.split(chunk), problem.y.split(chunk), strict=True):
        phi = problem.features(x)
        gram.addmm_(phi.T, phi)
        moments.addmm_(phi.T, y[:, None])
    coefficients = torch.cholesky_solve(moments, torch.linalg.cholesky(gram))
    mean: Array = (problem.features(problem.place(at)) @ coefficients)[:, 0].cpu().numpy()
    return mean


def exact_gp() -> Callable[[Placed, Array, bool], Array]:
    """GPyTorch's mean for `--method rbf`: by Cholesky if `direct`, else by its default solver."""
    import gpytorch

    class Process(gpytorch.models.ExactGP):  # type: ignore[misc]
        def __init__(self, *arguments: object) -> None:
            super().__init__(*arguments)
            self.kernel = gpytorch.kernels.RBFKernel()

        def forward(self, h: torch.Tensor) -> Any:
            return gpytorch.distributions.MultivariateNormal(h.new_zeros(len(h)), self.kernel(h))

    def mean(problem: Placed, at: Array, direct: bool) -> Array:
        likelihood = gpytorch.likelihoods.GaussianLikelihood()
        process = Process(problem.hidden(problem.x), problem.y, likelihood)
        process.to(problem.device, torch.float64).eval()
        likelihood.noise = problem.noise
        process.kernel.lengthscale = LAMBDA2**0.5
        settings = gpytorch.settings
        solver = settings.fast_computations(solves=not direct)
        with torch.no_grad(), solver, settings.skip_posterior_variances():
            values: Array = process(problem.hidden(problem.place(at))).mean.cpu().numpy()
        return values

    return mean
