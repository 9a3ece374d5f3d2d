"""The scorer and the critic with their optimisers: on the CPU with gradients by hand, and elsewhere by autograd."""

import numpy as np
import torch
from torch import Tensor, nn

from policy_lab.network import OptionScorer
from policy_lab.train.by_hand.layers import Layer, Parameters, Rows, SetEncoder
from policy_lab.train.by_hand.scorer import ScorerByHand
from policy_lab.train.optimiser import Optimiser
from policy_lab.train.reinforcement.critic import Critic
from policy_lab.train.reinforcement.observations import Observed


class Learner:
    """A loss may be any torch function of the latest `outputs`."""

    def __init__(self, module: nn.Module, optimiser: type[Optimiser]) -> None:
        self._module = module
        self.optimiser = optimiser(module)

    def outputs(self, batch: Observed) -> Tensor:
        return self._module(*batch)

    def gradient(self, loss: Tensor) -> Tensor:
        return self.optimiser.gradient(loss)


def _objects(batch: Observed) -> Rows | None:
    return None if batch.objects is None or batch.present is None else Rows.of(batch.objects, batch.present)


class _ScorerOnCpu(Learner):
    def __init__(self, network: OptionScorer, optimiser: type[Optimiser]) -> None:
        super().__init__(network, optimiser)
        self._network = ScorerByHand(network, shared_apart=True)

    def outputs(self, batch: Observed) -> Tensor:
        options = Rows.of(batch.own, batch.legal)
        scores = np.full(batch.legal.shape, np.finfo(np.float32).min, np.float32)
        scores.put(options.places, self._network.forward(options, _objects(batch), batch.shared.numpy()))
        self._places = options.places
        self._outputs = torch.from_numpy(scores).requires_grad_()
        return self._outputs

    def gradient(self, loss: Tensor) -> Tensor:
        (slopes,) = torch.autograd.grad(loss, self._outputs)
        return self._network.backward(slopes.numpy().take(self._places))


class _CriticOnCpu(Learner):
    def __init__(self, critic: Critic, optimiser: type[Optimiser]) -> None:
        super().__init__(critic, optimiser)
        self._parameters = Parameters(critic)
        self._options = self._set_encoder("options", critic.options.inputs) if critic.options else None
        self._objects = self._set_encoder("objects", critic.objects.inputs) if critic.objects else None
        self._first = Layer(self._parameters, "body.0")
        self._second = Layer(self._parameters, "body.2")

    def _set_encoder(self, name: str, inputs: int) -> SetEncoder:
        embed = Layer(self._parameters, f"{name}.embed", slice(inputs), [slice(inputs, None)])
        return SetEncoder(embed, Layer(self._parameters, f"{name}.encode"))

    def outputs(self, batch: Observed) -> Tensor:
        shared = batch.shared.numpy()
        objects = _objects(batch)
        self._features = [shared]
        if self._options:
            self._features.append(self._options.summary(Rows.of(batch.own, batch.legal), shared))
        if self._objects and objects:
            self._features.append(self._objects.summary(objects, shared))
        counts = np.ones(len(shared), np.int64)
        hidden = self._second.forward(self._first.forward(np.hstack(self._features), counts), counts)
        values = self._parameters.values
        self._outputs = torch.from_numpy(hidden @ values["head.weight"].T + values["head.bias"]).requires_grad_()
        return self._outputs

    def gradient(self, loss: Tensor) -> Tensor:
        parameters = self._parameters
        slopes = torch.autograd.grad(loss, self._outputs)[0].numpy()
        slopes.sum(0, out=parameters.slopes["head.bias"])
        np.matmul(slopes.T, self._second.outputs, out=parameters.slopes["head.weight"])
        self._second.backward(slopes @ parameters.values["head.weight"])
        self._first.backward(self._second.row_slopes())
        encoders = [each for each in (self._options, self._objects) if each]
        if encoders:
            summary_slopes = self._first.row_slopes()[:, self._features[0].shape[1] :]
            for encoder, part in zip(encoders, np.hsplit(summary_slopes, len(encoders)), strict=True):
                encoder.backward(part)
        return parameters.gradient


def scorer_learner(network: OptionScorer, device: torch.device, optimiser: type[Optimiser] = Optimiser) -> Learner:
    return (_ScorerOnCpu if device.type == "cpu" else Learner)(network, optimiser)


def critic_learner(critic: Critic, device: torch.device, optimiser: type[Optimiser] = Optimiser) -> Learner:
    return (_CriticOnCpu if device.type == "cpu" else Learner)(critic, optimiser)
