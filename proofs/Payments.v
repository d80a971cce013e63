(* Side payments can always hold the optimum. docs/proofs.md has the idea in words. *)

Require Import Optimum.

Section Payments.
  Variable r : R.
  Hypothesis r_positive : 0 < r.

  Definition optimum players := cost r (greedy r (sort players)).

  Lemma optimum_least players P : all_positive players -> partition_of players P -> optimum players <= cost r P.
  Proof.
    intros Hpos (E & Hnil). apply greedy_is_least; auto using sort_ascends; [|split]; now rewrite ?sort_permutes.
  Qed.

  Lemma optimum_attained players : partition_of players (greedy r (sort players)).
  Proof. destruct (greedy_partitions r (sort players)) as (E & ?). split; [|easy]. now rewrite <- E, sort_permutes. Qed.

  Lemma optimum_greedy players : all_positive players -> ascending players ->
    optimum players = cost r (greedy r players).
  Proof.
    intros. apply Rle_antisym; [apply optimum_least | apply greedy_is_least]; auto using greedy_partitions,
      optimum_attained.
  Qed.

  Lemma optimum_at_most players S T : all_positive players -> Permutation players (S ++ T) ->
    optimum players <= total r S + r * count T.
  Proof.
    intros Hpos E. assert (HT : all_positive T) by (rewrite E in Hpos; now apply Forall_app in Hpos).
    rewrite <- cost_alone by easy. destruct (empty_or_not S) as [-> | HS].
    - cbn [total sum]. rewrite Rplus_0_l. apply optimum_least; [easy|].
      split; [now rewrite concat_alone | now intros (? & ? & _)%in_map_iff].
    - rewrite <- cost_cons. apply optimum_least; [easy|].
      destruct (segment_partition S T HS). split; [permutation | easy].
  Qed.

  Lemma optimum_segment players : valid players -> ascending players ->
    exists S T, players = S ++ T /\ S <> [] /\ total r S + r * count T <= optimum players.
  Proof. intros. apply some_segment_is_no_dearer; auto using optimum_attained. Qed.

  (** * Three ways to trade players between the coalitions A and t + Y. *)

  (* If moving t from t + Y to A costs more, then A is the more crowded in this sense. *)
  Lemma move_or_crowded t A Y : 0 < t -> valid A -> valid Y ->
    total r (t :: A) + total r Y <= total r A + total r (t :: Y) \/
    (q Y - t) / (mass Y + t) < (q A - t) / (mass A + t).
  Proof.
    intros Ht HA HY. pose proof (mass_positive A HA). pose proof (mass_positive Y HY).
    assert (E : forall C, valid C -> total r (t :: C) = total r C + t + t * ((q C - t) / (mass C + t))).
    { intros C HC. pose proof (mass_positive C HC). rewrite total_cons by easy. field. lra. }
    rewrite !E by easy. destruct (Rlt_dec ((q Y - t) / (mass Y + t)) ((q A - t) / (mass A + t)));
      [now right | left; nra].
  Qed.

  Lemma move_the_small t P X Y : 0 < t -> valid P -> valid X -> valid Y -> q P <= t <= q X -> t <= q Y ->
    mass X <= mass Y ->
    (q Y - t) / (mass Y + t) < (q (P ++ X) - t) / (mass (P ++ X) + t) ->
    total r ((t :: Y) ++ P) + total r X <= total r (X ++ P) + total r (t :: Y).
  Proof.
    intros Ht HP HX HY Hq HqY Hmass. rewrite !total_app, q_app, q_cons, mass_app, mass_cons by auto.
    pose proof (mass_positive P HP). pose proof (mass_positive X HX).
    set (M := mass P) in *. set (N := mass Y) in *. set (K := mass X) in *. intros Hcrowded.
    set (b := (q Y - t) / (N + t)) in *. set (a := (q X - t) / (K + M)).
    assert (0 <= b) by (apply div_nonneg; lra). assert (0 <= a) by (apply div_nonneg; lra).
    assert (b <= a).
    { apply Rlt_le, Rlt_le_trans with (1 := Hcrowded), div_le_iff; try lra.
      replace ((M * q P + K * q X) / (M + K) - t) with ((M * (q P - t) + K * (q X - t)) / (K + M)) by (field; lra).
      replace (_ * (K + M)) with (M * (q P - t) + K * (q X - t)) by (field; lra). nra. }
    enough (((t ^ 2 + N * q Y) / (t + N) - q P) / (t + N + M) <= (q X - q P) / (K + M)) by (unfold Rdiv in *; nra).
    replace (_ / (t + N + M)) with (N * b / (t + N + M) + (t - q P) / (t + N + M)) by (unfold b; field; lra).
    replace (_ / (K + M)) with (a / 1 + (t - q P) / (K + M)) by (unfold a; field; lra).
    apply Rplus_le_compat; apply div_le_iff; nra.
  Qed.

  (* Y has mass N and q = t + b. L is t + l. Y + L has q = t + k, and with others of mass M it has q = t + g. *)
  Lemma swap_inequality t N b l k M g : 0 < t -> 0 < N -> 0 <= b <= l -> 0 <= M ->
    k * (N + t + l) = N * b + (t + l) * l -> (N + t + l) * (t + k) <= (N + t + l + M) * (t + g) ->
    b * (N + t + l + M + t) < g * (N + t) -> (k - g) * (N + t) <= M * (t + l - k).
  Proof.
    intros Ht HN Hb HM Hk Hcontains Hcrowded. assert (0 <= k <= l) by nra.
    destruct (Rle_dec k g); [nra|].
    assert (b * (N + t + l + t) <= k * (N + t)) by nra.
    assert (N * (b * (N + t + l + t)) <= N * (k * (N + t))) by nra.
    assert (k * (N + t + l) * (N + t) = (N * b + (t + l) * l) * (N + t)) by now rewrite Hk.
    assert (k * (N + t) + N * b <= l * (N + t)) by (apply (Rmult_le_reg_l (t + l)); lra).
    assert ((k + t) * (N + t) <= (t + l - k) * (N + t + l)) by lra.
    assert ((k - g) * (N + t + l) <= M * (k + t)) by nra.
    apply (Rmult_le_reg_r (N + t + l)); nra.
  Qed.

  Lemma swap_a_large t L Y Z : 0 < t -> valid Y -> all_positive Z -> t <= q Y <= L ->
    (q Y - t) / (mass Y + t) < (q (L :: Y ++ Z) - t) / (mass (L :: Y ++ Z) + t) ->
    total r (t :: Y ++ Z) + total r (L :: Y) <= total r (L :: Y ++ Z) + total r (t :: Y).
  Proof.
    intros Ht HY HZ Hq. assert (0 < L) by lra. pose proof (mass_positive Y HY). pose proof (sums_bounded Z HZ).
    rewrite !total_short by auto. set (g := q (L :: Y ++ Z) - t). set (k := q (L :: Y) - t).
    assert (Eg : (L + mass Y + mass Z) * (t + g) = L ^ 2 + mass Y * q Y + squares Z).
    { unfold g, q at 1. rewrite squares_cons, mass_cons, squares_app, mass_app, (squares_q Y) by easy. field. lra. }
    assert (Ek : (L + mass Y) * (t + k) = L ^ 2 + mass Y * q Y) by (unfold k; rewrite q_cons by easy; field; lra).
    replace (q (L :: Y ++ Z)) with (t + g) by (unfold g; lra). replace (q (L :: Y)) with (t + k) by (unfold k; lra).
    unfold q at 2 3. rewrite !squares_cons, !mass_cons, squares_app, mass_app, (squares_q Y) by easy.
    clearbody g k. intros Hcrowded%cross_lt; try lra.
    pose proof (swap_inequality t (mass Y) (q Y - t) (L - t) k (mass Z) g) as Hswap.
    assert ((L - g) / (mass Y + t + mass Z) <= (L - k) / (mass Y + t)) by (apply div_le_iff; lra).
    replace (squares Z) with ((L + mass Y + mass Z) * (t + g) - L ^ 2 - mass Y * q Y) by lra.
    replace (_ / (t + (mass Y + mass Z))) with (t + g - (L - t) * ((L - g) / (mass Y + t + mass Z))) by (field; lra).
    replace (mass Y * q Y) with ((L + mass Y) * (t + k) - L ^ 2) by lra.
    replace (_ / (t + mass Y)) with (t + k - (L - t) * ((L - k) / (mass Y + t))) by (field; lra).
    nra.
  Qed.

  (** * Smaller players do not raise what t adds to the optimum *)

  Lemma smaller_players_help P t U : all_positive (P ++ t :: U) -> ascending (P ++ t :: U) ->
    optimum (P ++ t :: U) + optimum U <= optimum (P ++ U) + optimum (t :: U).
  Proof.
    intros Hall Hasc. destruct (empty_or_not P) as [-> | HPne]; [simpl; lra|].
    pose proof Hall as (HP & (Ht & HU)%Forall_cons_iff)%Forall_app.
    apply ascending_app in Hasc as (HPasc & HtU & Hbelow). pose proof HtU as (HUasc & HtleU)%StronglySorted_inv.
    assert (HPlet : Forall (fun n => n <= t) P) by (apply Forall_forall; auto with datatypes).
    destruct (optimum_segment (t :: U)) as ([|t' Y] & T2 & E2 & HY & Hcost2); auto; [easy|]. injection E2 as <- E2.
    destruct (optimum_segment (P ++ U)) as (A & T1 & E1 & HA & Hcost1); [now apply valid_app | |].
    { apply ascending_app. repeat split; auto. intros a b ? ?. auto with datatypes. }
    assert (rearranged : forall S T S' T', Permutation (P ++ t :: U) (S ++ T) -> Permutation U (S' ++ T') ->
      total r S + total r S' + r * (count T + count T') <= total r A + total r (t :: Y) + r * (count T1 + count T2) ->
      optimum (P ++ t :: U) + optimum U <= optimum (P ++ U) + optimum (t :: U)).
    { intros S T S' T' E%optimum_at_most E'%optimum_at_most ?; auto. lra. }
    pose proof (equal_permutes _ _ E1) as F1. pose proof (equal_permutes _ _ E2) as F2. clear Hcost1 Hcost2 HY.
    destruct (empty_or_not Y) as [-> | HYne].
    { apply (rearranged A (t :: T1) [] T2); try permutation. rewrite total_alone, count_cons by easy.
    cbn [total sum]. lra. }
    assert (HY : valid Y) by (split; [easy | rewrite E2 in HU; now apply Forall_app in HU]).
    assert (HAvalid : valid A) by (split; [easy | apply (Forall_app _ A T1); rewrite <- E1; now apply Forall_app]).
    assert (t <= q Y) by (apply q_at_least; [easy | rewrite E2 in HtleU; now apply Forall_app in HtleU]).
    destruct (move_or_crowded t A Y) as [? | Hcrowded]; auto.
    { apply (rearranged (t :: A) T1 Y T2); try permutation. lra. }
    assert (reaches_past_P : ~ Forall (fun n => n <= t) A).
    { intros ?%q_at_most; [|easy]. pose proof (mass_positive A HAvalid). pose proof (mass_positive Y HY).
      apply cross_lt in Hcrowded; nra. }
    apply app_eq_app in E1 as (X & [(-> & _) | (-> & E1)]); [now apply Forall_app in HPlet|].
    assert (HX : valid X).
    { split; [intros ->; now rewrite app_nil_r in reaches_past_P | rewrite E1 in HU; now apply Forall_app in HU]. }
    pose proof (equal_permutes _ _ E1) as F3.
    assert (cases : (exists Z, Y = X ++ Z) \/ (exists L Z, X = Y ++ L :: Z /\ T2 = L :: Z ++ T1)).
    { rewrite E1 in E2. apply app_eq_app in E2 as ([|L Z] & [(-> & ?) | (-> & ?)]); eauto.
      left. exists []. now rewrite !app_nil_r. }
    destruct cases as [(Z & EY) | (L & Z & -> & ->)].
    - apply (rearranged ((t :: Y) ++ P) T2 X T1); try permutation. rewrite (Permutation_app_comm P X).
      enough (total r ((t :: Y) ++ P) + total r X <= total r (X ++ P) + total r (t :: Y)) by lra.
      apply move_the_small; try easy.
      + split; [now apply q_at_most | apply q_at_least; [easy | rewrite E1 in HtleU; now apply Forall_app in HtleU]].
      + rewrite EY, mass_app. rewrite EY in HY. destruct HY as (_ & (_ & ?%sums_bounded)%Forall_app). lra.
    - apply (rearranged (t :: Y ++ P ++ Z) (L :: T1) (L :: Y) (Z ++ T1)); try permutation.
      assert (EA : Permutation (P ++ Y ++ L :: Z) (L :: Y ++ P ++ Z)) by (clear; permutation).
      rewrite EA in Hcrowded |- *. rewrite !count_cons.
      enough (total r (t :: Y ++ P ++ Z) + total r (L :: Y) <= total r (L :: Y ++ P ++ Z) + total r (t :: Y)) by lra.
      apply swap_a_large; try easy.
      + destruct HX as (_ & (_ & ?%Forall_inv_tail)%Forall_app). now apply Forall_app.
      + rewrite E2 in HUasc. apply ascending_app in HUasc as (_ & _ & ?).
        split; [easy | apply q_at_most, Forall_forall; auto with datatypes].
  Qed.

  (** * The theorem *)

  (* The players outside S go, smallest first. Each takes at most its charge from the optimum. *)
  Lemma leavers_take_their_charges players : forall kept S rest,
    all_positive (kept ++ players) -> ascending (kept ++ players) -> Permutation (charges r players) (S ++ rest) ->
    exists stay, Permutation stay (map fst S) /\ all_positive stay /\
      optimum (kept ++ players) <= optimum (kept ++ stay) + sum snd rest.
  Proof.
    induction players as [|t U IH]; intros kept S rest Hpos Hasc E.
    { apply cut_of_nil in E as (-> & ->). exists []. repeat split; auto. simpl. lra. }
    pose proof Hpos as (Hkept & HtUpos)%Forall_app. pose proof HtUpos as (Ht & HUpos)%Forall_cons_iff.
    pose proof Hasc as (Hkeptasc & HtU & Hbelow)%ascending_app. pose proof HtU as (HU & _)%StronglySorted_inv.
    cbn [charges] in E. rewrite <- !optimum_greedy in E by easy.
    apply cut_of_cons in E as [(S' & ES & E) | (rest' & Erest & E)].
    - apply (IH (kept ++ [t])) in E as (stay & ? & ? & Hle); rewrite <- ?app_assoc in *; try easy.
      exists (t :: stay). rewrite ES. simpl. auto.
    - apply (IH kept) in E as (stay & ? & ? & Hle).
      + exists stay. rewrite Erest. pose proof (smaller_players_help kept t U Hpos Hasc). repeat split; auto. simpl.
        lra.
      + now apply Forall_app.
      + apply ascending_app. repeat split; auto. intros a b ? ?. auto with datatypes.
  Qed.

  Lemma charges_add_up players : sum snd (charges r players) = cost r (greedy r players).
  Proof. induction players; [easy | cbn [charges sum snd]; lra]. Qed.
End Payments.

Theorem side_payments_proof : side_payments.
Proof.
  intros r players (Hr & _ & Hpos) Hasc%sorted_ascends. split; [apply charges_add_up|].
  intros S rest P E (EP & Hnil). pose proof (charges_add_up r players) as Hsum. rewrite E, sum_app in Hsum.
  apply (leavers_take_their_charges r Hr players []) in E as (stay & Estay & Hstay & Hle); try easy.
  simpl in Hle. rewrite optimum_greedy in Hle by easy.
  enough (optimum r stay <= cost r P) by lra. apply optimum_least; try split; try easy. now rewrite Estay.
Qed.
